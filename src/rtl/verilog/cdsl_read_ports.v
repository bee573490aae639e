// Shares a file's read ports among its readers. Those that want the same register take one port.
module cdsl_read_ports #(
    parameter READERS = 3,
    parameter PORTS = 2,
    parameter NUMBER_BITS = 5,
    parameter WIDTH = 32
) (
    input wire [READERS-1:0] reading,
    input wire [READERS*NUMBER_BITS-1:0] numbers,
    output wire [READERS*WIDTH-1:0] values,
    output reg [PORTS*NUMBER_BITS-1:0] port_numbers,
    input wire [PORTS*WIDTH-1:0] port_values
);
    reg [READERS*PORTS-1:0] served;
    reg [READERS-1:0] waiting;
    reg [NUMBER_BITS-1:0] wanted;
    integer port, other;
    always @* begin
        waiting = reading;
        for (port = 0; port < PORTS; port = port + 1) begin
            wanted = numbers[NUMBER_BITS-1:0];
            for (other = 1; other < READERS; other = other + 1)
                if (waiting[other]) wanted = numbers[other*NUMBER_BITS +: NUMBER_BITS];
            port_numbers[port*NUMBER_BITS +: NUMBER_BITS] = wanted;
            for (other = 0; other < READERS; other = other + 1) begin
                served[other*PORTS + port] = waiting[other] && numbers[other*NUMBER_BITS +: NUMBER_BITS] == wanted;
                waiting[other] = waiting[other] && !served[other*PORTS + port];
            end
        end
    end

    genvar reader;
    generate
        for (reader = 0; reader < READERS; reader = reader + 1) begin : readers
            cdsl_pick #(.CHOICES(PORTS), .BITS(WIDTH)) pick (
                .chosen(served[reader*PORTS +: PORTS]),
                .offered(port_values),
                .picked(values[reader*WIDTH +: WIDTH])
            );
        end
    endgenerate
endmodule
