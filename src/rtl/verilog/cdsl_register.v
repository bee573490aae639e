// One register. It takes the result that has its number.
module cdsl_register #(
    parameter NUMBER_BITS = 5,
    parameter WIDTH = 32,
    parameter PORTS = 1
) (
    input wire clk,
    input wire advance,
    input wire [NUMBER_BITS-1:0] number,
    input wire [PORTS-1:0] writing,
    input wire [PORTS*(NUMBER_BITS+WIDTH)-1:0] results,
    output reg [WIDTH-1:0] value
);
    localparam RESULT_BITS = NUMBER_BITS + WIDTH;
    integer port;
    always @(posedge clk)
        for (port = 0; port < PORTS; port = port + 1)
            if (advance && writing[port] && results[port*RESULT_BITS + WIDTH +: NUMBER_BITS] == number)
                value <= results[port*RESULT_BITS +: WIDTH];
endmodule
