// An `f32` as an integer: toward zero, saturating, and 0 for a NaN.
module cdsl_float_to_integer #(
    parameter WIDTH = 32
) (
    input wire is_signed,
    input wire [31:0] a,
    output wire [WIDTH-1:0] result
);
    localparam [31:0] BITS = WIDTH;
    wire [11:0] power = {4'd0, a[30:23]} - 12'd127;
    wire [WIDTH-1:0] whole;
    wire [22:0] unused_fraction;
    assign {whole, unused_fraction} = {{WIDTH{1'b0}}, a[22:0]} + (1 << 23) << power[6:0];

    wire is_nothing = power[11] || a[30:0] > 31'h7f800000 || a[31] && !is_signed;
    wire saturates = a[30:23] == 8'hff || power + {11'd0, is_signed} >= BITS[11:0];
    wire [WIDTH-1:0] greatest = {WIDTH{1'b1}} >> is_signed;
    assign result = is_nothing ? 0 : saturates ? (a[31] ? ~greatest : greatest) : a[31] ? -whole : whole;
endmodule
