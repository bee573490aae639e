// A sum or a difference of two `f32`.
module cdsl_float_adder (
    input wire subtract,
    input wire [31:0] a,
    input wire [31:0] b,
    output wire [31:0] result
);
    wire [31:0] addend = {b[31] != subtract, b[30:0]};
    wire [31:0] major, minor;
    assign {major, minor} = a[30:0] < b[30:0] ? {addend, a} : {a, addend};

    wire [7:0] major_exponent, minor_exponent;
    wire [23:0] major_significand, minor_significand;
    wire major_is_infinite, minor_is_infinite, major_is_nan, minor_is_nan;
    wire [1:0] unused_zeros;
    cdsl_float_parts major_parts (
        .magnitude(major[30:0]),
        .exponent(major_exponent),
        .significand(major_significand),
        .is_zero(unused_zeros[0]),
        .is_infinite(major_is_infinite),
        .is_nan(major_is_nan)
    );
    cdsl_float_parts minor_parts (
        .magnitude(minor[30:0]),
        .exponent(minor_exponent),
        .significand(minor_significand),
        .is_zero(unused_zeros[1]),
        .is_infinite(minor_is_infinite),
        .is_nan(minor_is_nan)
    );

    // Two more bits are kept, and a third stands for all that follow.
    wire [7:0] apart = major_exponent - minor_exponent;
    wire [49:0] aligned = {minor_significand, 26'd0} >> (apart > 26 ? 5'd26 : apart[4:0]);
    wire [27:0] lesser = {1'b0, aligned[49:24], |aligned[23:0]};
    wire cancels = major[31] != minor[31];
    wire [27:0] sum = {1'b0, major_significand, 3'd0} + (cancels ? ~lesser : lesser) + {27'd0, cancels};
    cdsl_float_rounder #(.BITS(28)) rounder (
        .is_nan(major_is_nan || minor_is_nan || minor_is_infinite && cancels),
        .is_infinite(major_is_infinite),
        .sign(major[31] && !(cancels && sum == 0)),
        .exponent({4'd0, major_exponent} + 12'd1),
        .significand(sum),
        .result(result)
    );
endmodule
