// A quotient of two `f32`.
module cdsl_float_divider #(
    parameter CYCLES = 1
) (
    input wire clk,
    input wire advance,
    input wire enable,
    input wire [7:0] age,
    input wire [31:0] a,
    input wire [31:0] b,
    output wire [31:0] result
);
    wire [7:0] a_exponent, b_exponent;
    wire [23:0] a_significand, b_significand;
    wire a_is_zero, b_is_zero, a_is_infinite, b_is_infinite, a_is_nan, b_is_nan;
    cdsl_float_parts a_parts (
        .magnitude(a[30:0]),
        .exponent(a_exponent),
        .significand(a_significand),
        .is_zero(a_is_zero),
        .is_infinite(a_is_infinite),
        .is_nan(a_is_nan)
    );
    cdsl_float_parts b_parts (
        .magnitude(b[30:0]),
        .exponent(b_exponent),
        .significand(b_significand),
        .is_zero(b_is_zero),
        .is_infinite(b_is_infinite),
        .is_nan(b_is_nan)
    );

    wire [11:0] a_lowered, b_lowered;
    wire [23:0] a_normal, b_normal;
    cdsl_float_normaliser a_normaliser (
        .exponent({4'd0, a_exponent}),
        .significand(a_significand),
        .lowered(a_lowered),
        .normal(a_normal)
    );
    cdsl_float_normaliser b_normaliser (
        .exponent({4'd0, b_exponent}),
        .significand(b_significand),
        .lowered(b_lowered),
        .normal(b_normal)
    );

    wire [22:0] unused_zeros;
    wire [26:0] times;
    wire [23:0] rest;
    cdsl_long_division #(.BITS(50), .WIDTH(24), .CYCLES(CYCLES)) division (
        .clk(clk),
        .advance(advance),
        .enable(enable),
        .is_first(age == 0),
        .dividend({a_normal, 26'd0}),
        .divisor({1'b0, b_normal}),
        .terms(24'd0),
        .quotient({unused_zeros, times}),
        .remainder(rest)
    );
    cdsl_float_rounder #(.BITS(28)) rounder (
        .is_nan(a_is_nan || b_is_nan || a_is_zero && b_is_zero || a_is_infinite && b_is_infinite),
        .is_infinite(a_is_infinite || b_is_zero),
        .sign(a[31] != b[31]),
        .exponent(a_lowered - b_lowered + 12'd127),
        .significand(b_is_infinite ? 28'd0 : {times, rest != 0}),
        .result(result)
    );
endmodule
