// Any number modulo a prime, or any polynomial modulo another, whose first term is `modulus` and whose others are `terms`.
module cdsl_residue #(
    parameter BITS = 64,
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
    input wire [BITS-1:0] value,
    output wire [WIDTH-1:0] result
);
    wire [BITS-1:0] unused_quotient;
    cdsl_long_division #(.BITS(BITS), .WIDTH(WIDTH), .POLYNOMIALS(POLYNOMIALS), .CYCLES(CYCLES)) division (
        .clk(clk),
        .advance(advance),
        .enable(enable),
        .is_first(age == 0),
        .dividend(value),
        .divisor(modulus),
        .terms(terms),
        .quotient(unused_quotient),
        .remainder(result)
    );
endmodule
