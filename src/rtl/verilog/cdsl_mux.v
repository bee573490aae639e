// One of several values, by its number. As a module of its own, it is synthesised once however often it is used.
module cdsl_mux #(
    parameter CHOICES = 4,
    parameter NUMBER_BITS = 2,
    parameter BITS = 8
) (
    input wire [NUMBER_BITS-1:0] number,
    input wire [CHOICES*BITS-1:0] offered,
    output wire [BITS-1:0] picked
);
    assign picked = offered[number*BITS +: BITS];
endmodule
