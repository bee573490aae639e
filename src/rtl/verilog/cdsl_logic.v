// Each bit of the result is bit `a + 2b + 4c` of the table.
module cdsl_logic #(
    parameter WIDTH = 32
) (
    input wire [7:0] truth,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    input wire [WIDTH-1:0] c,
    output wire [WIDTH-1:0] result
);
    function [WIDTH-1:0] by_a(input [1:0] rows, input [WIDTH-1:0] bits);
        by_a = ~bits & {WIDTH{rows[0]}} | bits & {WIDTH{rows[1]}};
    endfunction

    wire [WIDTH-1:0] low = ~b & by_a(truth[1:0], a) | b & by_a(truth[3:2], a);
    wire [WIDTH-1:0] high = ~b & by_a(truth[5:4], a) | b & by_a(truth[7:6], a);
    assign result = ~c & low | c & high;
endmodule
