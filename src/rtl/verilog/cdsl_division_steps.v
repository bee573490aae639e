// Some steps of long division. For polynomials, `divisor` is the first term and `terms` are the others.
module cdsl_division_steps #(
    parameter STEPS = 8,
    parameter WIDTH = 32,
    parameter POLYNOMIALS = 0
) (
    input wire enable,
    input wire [WIDTH:0] divisor,
    input wire [WIDTH-1:0] terms,
    input wire [WIDTH-1:0] so_far,
    input wire [STEPS-1:0] digits,
    output reg [WIDTH-1:0] remainder,
    output reg [STEPS-1:0] quotient
);
    reg [WIDTH:0] doubled;
    reg [WIDTH-1:0] less;
    reg borrows, unused_top;
    integer step;
    always @* begin
        {remainder, quotient, doubled, less, borrows, unused_top, step} = 0;
        if (enable) begin
            remainder = so_far;
            for (step = STEPS - 1; step >= 0; step = step - 1) begin
                doubled = {remainder, digits[step]};
                {borrows, unused_top, less} = {1'b0, doubled} - {1'b0, divisor};
                remainder = borrows ? doubled[WIDTH-1:0] : POLYNOMIALS != 0 ? less ^ terms : less;
                quotient[step] = !borrows;
            end
        end
    end
endmodule
