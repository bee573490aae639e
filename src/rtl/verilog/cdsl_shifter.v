// Every shift and rotation, through one funnel. A shift by the width or more gives zero, or the sign.
module cdsl_shifter #(
    parameter WIDTH = 32,
    parameter COUNT_BITS = 32
) (
    input wire leftward,
    input wire rotates,
    input wire is_signed,
    input wire [WIDTH-1:0] value,
    input wire [COUNT_BITS-1:0] count,
    output wire [WIDTH-1:0] result
);
    localparam BITS = $clog2(WIDTH);
    wire [WIDTH-1:0] fill = {WIDTH{is_signed && value[WIDTH-1]}};
    wire [WIDTH-1:0] beside = rotates ? value : fill;
    wire [2*WIDTH-2:0] funnel = leftward ? {value, beside[WIDTH-1:1]} : {beside[WIDTH-2:0], value};
    wire [BITS:0] from = {1'b0, count[BITS-1:0] ^ {BITS{leftward}}};
    assign result = !rotates && |count[COUNT_BITS-1:BITS] ? fill : funnel[from +: WIDTH];
endmodule
