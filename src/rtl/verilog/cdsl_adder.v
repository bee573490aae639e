// A sum or a difference, which wraps within each lane.
module cdsl_adder #(
    parameter WIDTH = 32,
    parameter LANE = 32
) (
    input wire subtract,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output reg [WIDTH-1:0] result
);
    wire [WIDTH-1:0] addend = subtract ? ~b : b;
    integer at;
    always @*
        for (at = 0; at < WIDTH; at = at + LANE)
            result[at +: LANE] = a[at +: LANE] + addend[at +: LANE] + {{(LANE-1){1'b0}}, subtract};
endmodule
