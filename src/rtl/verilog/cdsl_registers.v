// One cluster's copy of a register file. A result is a register's number above its value.
module cdsl_registers #(
    parameter REGISTERS = 32,
    parameter NUMBER_BITS = 5,
    parameter WIDTH = 32,
    parameter READ_PORTS = 2,
    parameter WRITE_PORTS = 1
) (
    input wire clk,
    input wire advance,
    input wire [READ_PORTS*NUMBER_BITS-1:0] numbers,
    output wire [READ_PORTS*WIDTH-1:0] values,
    input wire [WRITE_PORTS-1:0] writing,
    input wire [WRITE_PORTS*(NUMBER_BITS+WIDTH)-1:0] results
);
    wire [REGISTERS*WIDTH-1:0] cells;

    genvar row, at, port;
    generate
        // Tools limit the trips of one loop.
        for (row = 0; row < REGISTERS; row = row + 64) begin : rows
            for (at = row; at < row + 64 && at < REGISTERS; at = at + 1) begin : registers
                localparam [31:0] NUMBER = at;
                cdsl_register #(.NUMBER_BITS(NUMBER_BITS), .WIDTH(WIDTH), .PORTS(WRITE_PORTS)) register (
                    .clk(clk),
                    .advance(advance),
                    .number(NUMBER[NUMBER_BITS-1:0]),
                    .writing(writing),
                    .results(results),
                    .value(cells[at*WIDTH +: WIDTH])
                );
            end
        end
        for (port = 0; port < READ_PORTS; port = port + 1) begin : reads
            cdsl_mux #(.CHOICES(REGISTERS), .NUMBER_BITS(NUMBER_BITS), .BITS(WIDTH)) mux (
                .number(numbers[port*NUMBER_BITS +: NUMBER_BITS]),
                .offered(cells),
                .picked(values[port*WIDTH +: WIDTH])
            );
        end
    endgenerate
endmodule
