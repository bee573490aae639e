// Results on their way to the registers. They wait whenever the machine stalls.
module cdsl_delay #(
    parameter CYCLES = 1,
    parameter BITS = 32
) (
    input wire clk,
    input wire clear,
    input wire advance,
    input wire enters,
    input wire [BITS-1:0] entering,
    output wire leaves,
    output wire [BITS-1:0] leaving
);
    reg [CYCLES-1:0] filled;
    reg [CYCLES*BITS-1:0] stages;
    wire [CYCLES-1:0] next_filled;
    wire [CYCLES*BITS-1:0] next_stages;
    assign {leaves, next_filled} = {filled, enters};
    assign {leaving, next_stages} = {stages, entering};

    always @(posedge clk) begin
        if (clear) filled <= 0;
        else if (advance) filled <= next_filled;
        if (advance) stages <= next_stages;
    end
endmodule
