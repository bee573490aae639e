// The product of two polynomials over GF(2).
module cdsl_carryless #(
    parameter WIDTH = 32
) (
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output reg [2*WIDTH-1:0] product
);
    integer at;
    always @* begin
        product = 0;
        for (at = 0; at < WIDTH; at = at + 1)
            product[at +: WIDTH] = product[at +: WIDTH] ^ a & {WIDTH{b[at]}};
    end
endmodule
