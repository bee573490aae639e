// The magnitude of an `f32` is `significand` times 2^(exponent - 150).
module cdsl_float_parts (
    input wire [30:0] magnitude,
    output wire [7:0] exponent,
    output wire [23:0] significand,
    output wire is_zero,
    output wire is_infinite,
    output wire is_nan
);
    wire is_normal = magnitude[30:23] != 0;
    assign exponent = is_normal ? magnitude[30:23] : 8'd1;
    assign significand = {is_normal, magnitude[22:0]};
    assign is_zero = magnitude == 0;
    assign is_infinite = magnitude == 31'h7f800000;
    assign is_nan = magnitude > 31'h7f800000;
endmodule
