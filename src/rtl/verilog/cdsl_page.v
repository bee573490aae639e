// One configuration. It is shifted in a word at a time, the least significant first.
module cdsl_page #(
    parameter BITS = 64
) (
    input wire clk,
    input wire write,
    input wire [31:0] word,
    output reg [BITS-1:0] contents
);
    generate
        if (BITS == 32) begin : whole
            always @(posedge clk) if (write) contents <= word;
        end else begin : shifting
            always @(posedge clk) if (write) contents <= {word, contents[BITS-1:32]};
        end
    endgenerate
endmodule
