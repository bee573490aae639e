// The nearest `f32`, with ties to even. `exponent` is signed, and is the biased one of the significand's top bit.
module cdsl_float_rounder #(
    parameter BITS = 28
) (
    input wire is_nan,
    input wire is_infinite,
    input wire sign,
    input wire [11:0] exponent,
    input wire [BITS-1:0] significand,
    output wire [31:0] result
);
    wire [11:0] biased;
    wire [BITS-1:0] shifted;
    cdsl_float_normaliser #(.BITS(BITS)) normaliser (
        .exponent(exponent),
        .significand(significand),
        .lowered(biased),
        .normal(shifted)
    );

    wire is_subnormal = biased[11] || biased == 0;
    wire [11:0] lacking = 12'd1 - biased;
    wire [4:0] lost = !is_subnormal ? 5'd0 : lacking > 25 ? 5'd25 : lacking[4:0];
    wire unused_leading, half;
    wire [22:0] fraction;
    wire [25:0] rest;
    assign {unused_leading, fraction, half, rest} = {shifted[BITS-1 -: 25], |shifted[BITS-26:0], 25'd0} >> lost;

    // A carry out of the fraction raises the exponent, as it should.
    wire [30:0] rounded = {is_subnormal ? 8'd0 : biased[7:0], fraction} + {30'd0, half && (fraction[0] || rest != 0)};
    wire overflows = shifted[BITS-1] && !is_subnormal && biased > 254;
    assign result = is_nan ? 32'h7fc00000 : {sign, is_infinite || overflows ? 31'h7f800000 : shifted[BITS-1] ? rounded : 31'd0};
endmodule
