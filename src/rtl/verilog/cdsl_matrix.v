// A 4 x 4 matrix over GF(2^8) times four bytes. `terms` are those of the polynomial below x^8.
module cdsl_matrix (
    input wire [127:0] rows,
    input wire [7:0] terms,
    input wire [31:0] bytes,
    output reg [31:0] result
);
    reg [7:0] multiple;
    integer column, power, row;
    always @* begin
        result = 0;
        for (column = 0; column < 4; column = column + 1) begin
            multiple = bytes[8*column +: 8];
            for (power = 0; power < 8; power = power + 1) begin
                for (row = 0; row < 4; row = row + 1)
                    result[8*row +: 8] = result[8*row +: 8] ^ multiple & {8{rows[32*row + 8*column + power]}};
                multiple = {multiple[6:0], 1'b0} ^ terms & {8{multiple[7]}};
            end
        end
    end
endmodule
