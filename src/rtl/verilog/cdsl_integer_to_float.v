// The `f32` that is nearest to an integer.
module cdsl_integer_to_float #(
    parameter WIDTH = 32
) (
    input wire is_signed,
    input wire [WIDTH-1:0] a,
    output wire [31:0] result
);
    localparam [31:0] TOP = 126 + WIDTH;
    wire is_negative = is_signed && a[WIDTH-1];
    cdsl_float_rounder #(.BITS(WIDTH)) rounder (
        .is_nan(1'b0),
        .is_infinite(1'b0),
        .sign(is_negative),
        .exponent(TOP[11:0]),
        .significand(is_negative ? -a : a),
        .result(result)
    );
endmodule
