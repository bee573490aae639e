// S-boxes side by side. There is a word for each index, from which each lane takes its own bits.
module cdsl_lookup #(
    parameter LANES = 4,
    parameter INDEX_BITS = 8
) (
    input wire [(32 << INDEX_BITS)-1:0] words,
    input wire [LANES*INDEX_BITS-1:0] indices,
    output wire [31:0] result
);
    localparam BITS = 32 / LANES;
    genvar lane;
    generate
        for (lane = 0; lane < LANES; lane = lane + 1) begin : lanes
            localparam [31:0] AT = lane * BITS;
            assign result[AT +: BITS] = words[{indices[lane*INDEX_BITS +: INDEX_BITS], AT[4:0]} +: BITS];
        end
    endgenerate
endmodule
