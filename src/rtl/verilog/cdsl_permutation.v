// Each bit of the result is the source bit that its selector numbers, or zero unless the selector's top bit is set.
module cdsl_permutation #(
    parameter WIDTH = 32,
    parameter SOURCE_BITS = 64,
    parameter SELECTOR_BITS = 8
) (
    input wire [WIDTH*SELECTOR_BITS-1:0] selectors,
    input wire [SOURCE_BITS-1:0] sources,
    output wire [WIDTH-1:0] result
);
    localparam NUMBER_BITS = $clog2(SOURCE_BITS);
    wire unused_numbers = ^selectors;
    genvar at;
    generate
        for (at = 0; at < WIDTH; at = at + 1) begin : bits
            wire source;
            cdsl_mux #(.CHOICES(SOURCE_BITS), .NUMBER_BITS(NUMBER_BITS), .BITS(1)) mux (
                .number(selectors[at*SELECTOR_BITS +: NUMBER_BITS]),
                .offered(sources),
                .picked(source)
            );
            assign result[at] = selectors[(at+1)*SELECTOR_BITS - 1] && source;
        end
    endgenerate
endmodule
