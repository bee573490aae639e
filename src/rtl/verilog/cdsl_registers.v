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
    localparam RESULT_BITS = NUMBER_BITS + WIDTH;
    reg [WIDTH-1:0] cells [0:REGISTERS-1];

    genvar port;
    generate
        for (port = 0; port < READ_PORTS; port = port + 1) begin : reads
            assign values[port*WIDTH +: WIDTH] = cells[numbers[port*NUMBER_BITS +: NUMBER_BITS]];
        end
        for (port = 0; port < WRITE_PORTS; port = port + 1) begin : writes
            always @(posedge clk)
                if (advance && writing[port])
                    cells[results[port*RESULT_BITS + WIDTH +: NUMBER_BITS]] <= results[port*RESULT_BITS +: WIDTH];
        end
    endgenerate
endmodule
