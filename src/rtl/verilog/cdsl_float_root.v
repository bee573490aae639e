// The square root of an `f32`, a bit at a time.
module cdsl_float_root (
    input wire [31:0] a,
    output wire [31:0] result
);
    wire [7:0] a_exponent;
    wire [23:0] a_significand;
    wire a_is_zero, a_is_infinite, a_is_nan;
    cdsl_float_parts a_parts (
        .magnitude(a[30:0]),
        .exponent(a_exponent),
        .significand(a_significand),
        .is_zero(a_is_zero),
        .is_infinite(a_is_infinite),
        .is_nan(a_is_nan)
    );

    wire [11:0] a_lowered;
    wire [23:0] a_normal;
    cdsl_float_normaliser a_normaliser (
        .exponent({4'd0, a_exponent}),
        .significand(a_significand),
        .lowered(a_lowered),
        .normal(a_normal)
    );

    // An odd exponent gives its half bit to the radicand.
    wire [11:0] doubled = a_lowered + 12'd127;
    wire [51:0] radicand = doubled[0] ? {a_normal, 28'd0} : {1'b0, a_normal, 27'd0};
    reg [25:0] root;
    reg [28:0] rest, trial;
    reg borrows;
    integer step;
    always @* begin
        {root, rest} = 0;
        for (step = 25; step >= 0; step = step - 1) begin
            rest = {rest[26:0], radicand[2*step +: 2]};
            {borrows, trial} = {1'b0, rest} - {2'b00, root, 2'b01};
            if (!borrows) rest = trial;
            root = {root[24:0], !borrows};
        end
    end
    cdsl_float_rounder #(.BITS(27)) rounder (
        .is_nan(a_is_nan || a[31] && !a_is_zero),
        .is_infinite(a_is_infinite),
        .sign(a[31]),
        .exponent({1'b0, doubled[11:1]}),
        .significand({root, rest != 0}),
        .result(result)
    );
endmodule
