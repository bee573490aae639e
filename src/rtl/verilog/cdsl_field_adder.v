// The canonical sum or difference of any two numbers or polynomials.
module cdsl_field_adder #(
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
    input wire subtract,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output wire [WIDTH-1:0] result
);
    wire is_carryless = POLYNOMIALS != 0 && is_binary;
    wire [WIDTH:0] sum = {1'b0, a} + (subtract ? ~{1'b0, b} : {1'b0, b}) + {{WIDTH{1'b0}}, subtract};
    // A difference below zero is -1 - ~sum.
    wire is_negative = subtract && sum[WIDTH] && !is_carryless;
    wire [WIDTH-1:0] rest;
    cdsl_residue #(.BITS(WIDTH + 1), .WIDTH(WIDTH), .POLYNOMIALS(POLYNOMIALS), .CYCLES(CYCLES)) residue (
        .clk(clk),
        .advance(advance),
        .enable(enable),
        .age(age),
        .modulus(modulus),
        .terms(terms),
        .value(is_carryless ? {1'b0, a ^ b} : is_negative ? ~sum : sum),
        .result(rest)
    );
    assign result = is_negative ? modulus[WIDTH-1:0] + ~rest : rest;
endmodule
