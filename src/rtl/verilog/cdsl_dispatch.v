// Gives the requests that are made, in order, to the places that are free, in order.
module cdsl_dispatch #(
    parameter REQUESTS = 2,
    parameter PLACES = 1,
    parameter BITS = 32
) (
    input wire [REQUESTS-1:0] made,
    input wire [REQUESTS*BITS-1:0] requests,
    input wire [PLACES-1:0] free,
    output reg [PLACES-1:0] taken,
    output wire [PLACES*BITS-1:0] given
);
    reg [PLACES*REQUESTS-1:0] grants;
    reg [REQUESTS-1:0] waiting, first;
    integer next;
    always @* begin
        waiting = made;
        for (next = 0; next < PLACES; next = next + 1) begin
            first = waiting & -waiting & {REQUESTS{free[next]}};
            waiting = waiting & ~first;
            grants[next*REQUESTS +: REQUESTS] = first;
            taken[next] = |first;
        end
    end

    genvar place;
    generate
        for (place = 0; place < PLACES; place = place + 1) begin : places
            cdsl_pick #(.CHOICES(REQUESTS), .BITS(BITS)) pick (
                .chosen(grants[place*REQUESTS +: REQUESTS]),
                .offered(requests),
                .picked(given[place*BITS +: BITS])
            );
        end
    endgenerate
endmodule
