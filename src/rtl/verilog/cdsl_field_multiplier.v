// The canonical product of any two numbers or polynomials. Multiplying has a third of the steps, and so of the cycles.
module cdsl_field_multiplier #(
    parameter WIDTH = 32,
    parameter POLYNOMIALS = 0,
    parameter CYCLES = 1
) (
    input wire clk,
    input wire advance,
    input wire enable,
    input wire [7:0] age,
    input wire [WIDTH:0] modulus,
    input wire [WIDTH-1:0] terms,
    input wire is_binary,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output wire [WIDTH-1:0] result
);
    localparam [31:0] HANDOVER = (CYCLES - 1) / 3;
    wire [7:0] since_handover = age - HANDOVER[7:0];
    wire [2*WIDTH-1:0] whole;
    cdsl_long_product #(.WIDTH(WIDTH), .POLYNOMIALS(POLYNOMIALS), .CYCLES(HANDOVER + 1)) multiplication (
        .clk(clk),
        .advance(advance),
        .enable(enable && age <= HANDOVER[7:0]),
        .is_first(age == 0),
        .is_binary(is_binary),
        .a(a),
        .b(b),
        .product(whole)
    );
    cdsl_residue #(.BITS(2 * WIDTH), .WIDTH(WIDTH), .POLYNOMIALS(POLYNOMIALS), .CYCLES(CYCLES - HANDOVER)) residue (
        .clk(clk),
        .advance(advance),
        .enable(enable && !since_handover[7]),
        .age(since_handover),
        .modulus(modulus),
        .terms(terms),
        .value(whole),
        .result(result)
    );
endmodule
