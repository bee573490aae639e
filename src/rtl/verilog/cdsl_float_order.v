// Compares two `f32`. The extremes pass over a NaN, and put -0 below +0.
module cdsl_float_order (
    input wire [31:0] a,
    input wire [31:0] b,
    output wire is_less,
    output wire is_equal,
    output wire is_at_most,
    output wire [31:0] least,
    output wire [31:0] greatest
);
    wire a_is_nan = a[30:0] > 31'h7f800000;
    wire b_is_nan = b[30:0] > 31'h7f800000;
    wire a_is_first = a[31] != b[31] ? a[31] : (a[30:0] < b[30:0]) != a[31];
    wire are_level = a == b || (a[30:0] | b[30:0]) == 0;
    assign is_equal = !a_is_nan && !b_is_nan && are_level;
    assign is_less = !a_is_nan && !b_is_nan && !are_level && a_is_first;
    assign is_at_most = is_less || is_equal;
    assign least = a_is_nan && b_is_nan ? 32'h7fc00000 : b_is_nan || !a_is_nan && a_is_first ? a : b;
    assign greatest = a_is_nan && b_is_nan ? 32'h7fc00000 : a_is_nan || !b_is_nan && a_is_first ? b : a;
endmodule
