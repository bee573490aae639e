// A product of two `f32`.
module cdsl_float_multiplier (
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

    wire [47:0] product = a_significand * b_significand;
    cdsl_float_rounder #(.BITS(48)) rounder (
        .is_nan(a_is_nan || b_is_nan || a_is_zero && b_is_infinite || a_is_infinite && b_is_zero),
        .is_infinite(a_is_infinite || b_is_infinite),
        .sign(a[31] != b[31]),
        .exponent({4'd0, a_exponent} + {4'd0, b_exponent} - 12'd126),
        .significand(product),
        .result(result)
    );
endmodule
