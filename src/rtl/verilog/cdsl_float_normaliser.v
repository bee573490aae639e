// Moves the leading one of a significand to its top, and lowers the exponent to match.
module cdsl_float_normaliser #(
    parameter BITS = 24
) (
    input wire [11:0] exponent,
    input wire [BITS-1:0] significand,
    output wire [11:0] lowered,
    output reg [BITS-1:0] normal
);
    reg [11:0] zeros;
    integer power;
    always @* begin
        {zeros, normal} = {12'd0, significand};
        for (power = $clog2(BITS) - 1; power >= 0; power = power - 1) begin
            zeros[power] = normal >> BITS - (1 << power) == 0;
            if (zeros[power]) normal = normal << (1 << power);
        end
    end
    assign lowered = exponent - zeros;
endmodule
