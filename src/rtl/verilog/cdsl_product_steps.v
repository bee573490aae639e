// Some steps of long multiplication, from the least significant digit.
module cdsl_product_steps #(
    parameter STEPS = 8,
    parameter WIDTH = 32,
    parameter POLYNOMIALS = 0
) (
    input wire enable,
    input wire is_binary,
    input wire [WIDTH-1:0] factor,
    input wire [WIDTH-1:0] so_far,
    input wire [STEPS-1:0] digits,
    output reg [WIDTH-1:0] high,
    output reg [STEPS-1:0] low
);
    reg [WIDTH:0] addend;
    integer step;
    always @* begin
        {high, low, addend, step} = 0;
        if (enable) begin
            high = so_far;
            for (step = 0; step < STEPS; step = step + 1) begin
                addend = {1'b0, factor & {WIDTH{digits[step]}}};
                {high, low[step]} = POLYNOMIALS != 0 && is_binary ? {1'b0, high} ^ addend : {1'b0, high} + addend;
            end
        end
    end
endmodule
