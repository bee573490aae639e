// Bits 0 to 2 of `outcomes` say whether it holds if `a` is less, equal or greater, and bit 3 whether the two are signed.
module cdsl_comparator #(
    parameter WIDTH = 32
) (
    input wire [3:0] outcomes,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output wire holds
);
    wire is_less = (a < b) != (outcomes[3] && a[WIDTH-1] != b[WIDTH-1]);
    assign holds = a == b ? outcomes[1] : is_less ? outcomes[0] : outcomes[2];
endmodule
