// S-boxes side by side. The table of each lane follows that of the one below.
module cdsl_lookup #(
    parameter LANES = 4,
    parameter INDEX_BITS = 8
) (
    input wire [(32 << INDEX_BITS)-1:0] tables,
    input wire [LANES*INDEX_BITS-1:0] indices,
    output wire [31:0] result
);
    localparam BITS = 32 / LANES;
    localparam ENTRIES = 1 << INDEX_BITS;
    genvar lane;
    generate
        for (lane = 0; lane < LANES; lane = lane + 1) begin : lanes
            cdsl_mux #(.CHOICES(ENTRIES), .NUMBER_BITS(INDEX_BITS), .BITS(BITS)) mux (
                .number(indices[lane*INDEX_BITS +: INDEX_BITS]),
                .offered(tables[lane*ENTRIES*BITS +: ENTRIES*BITS]),
                .picked(result[lane*BITS +: BITS])
            );
        end
    endgenerate
endmodule
