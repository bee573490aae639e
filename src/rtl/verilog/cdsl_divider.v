// Truncating division. By zero it gives all ones, and leaves the dividend.
module cdsl_divider #(
    parameter WIDTH = 32,
    parameter CYCLES = 1
) (
    input wire clk,
    input wire advance,
    input wire enable,
    input wire [7:0] age,
    input wire is_signed,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output wire [WIDTH-1:0] quotient,
    output wire [WIDTH-1:0] remainder
);
    wire a_is_negative = is_signed && a[WIDTH-1];
    wire b_is_negative = is_signed && b[WIDTH-1];
    wire [WIDTH-1:0] times, rest;
    cdsl_long_division #(.BITS(WIDTH), .WIDTH(WIDTH), .CYCLES(CYCLES)) division (
        .clk(clk),
        .advance(advance),
        .enable(enable),
        .is_first(age == 0),
        .dividend(a_is_negative ? -a : a),
        .divisor({1'b0, b_is_negative ? -b : b}),
        .terms({WIDTH{1'b0}}),
        .quotient(times),
        .remainder(rest)
    );
    assign quotient = a_is_negative != b_is_negative && b != 0 ? -times : times;
    assign remainder = a_is_negative ? -rest : rest;
endmodule
