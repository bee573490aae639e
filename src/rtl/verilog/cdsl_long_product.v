// Long multiplication, spread over some cycles. It has its product in the last.
module cdsl_long_product #(
    parameter WIDTH = 32,
    parameter POLYNOMIALS = 0,
    parameter CYCLES = 1
) (
    input wire clk,
    input wire advance,
    input wire enable,
    input wire is_first,
    input wire is_binary,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output wire [2*WIDTH-1:0] product
);
    localparam NEEDED = (WIDTH + CYCLES - 1) / CYCLES;
    localparam STEPS = NEEDED < 8 ? NEEDED : 8;
    localparam GROUPS = (NEEDED + STEPS - 1) / STEPS;
    localparam EACH = GROUPS * STEPS;
    localparam ALL = EACH * CYCLES;

    // `b` leaves at the bottom of `digits` as the product comes in above.
    reg [ALL-1:0] padded, held_digits;
    reg [WIDTH-1:0] held_high;
    wire starts = CYCLES == 1 || is_first;
    wire [ALL-1:0] digits = starts ? padded : held_digits;
    wire [EACH-1:0] found;
    wire [WIDTH+EACH+ALL-1:0] moved;
    wire unused_digits = &{1'b0, moved[EACH-1:0]};
    always @* begin
        padded = 0;
        padded[WIDTH-1:0] = b;
    end

    genvar group;
    generate
        for (group = 0; group < GROUPS; group = group + 1) begin : groups
            wire [WIDTH-1:0] given, left;
            if (group == 0) begin : first
                assign given = starts ? 0 : held_high;
            end else begin : further
                assign given = groups[group-1].left;
            end
            cdsl_product_steps #(.STEPS(STEPS), .WIDTH(WIDTH), .POLYNOMIALS(POLYNOMIALS)) steps (
                .enable(enable),
                .is_binary(is_binary),
                .factor(a),
                .so_far(given),
                .digits(digits[group*STEPS +: STEPS]),
                .high(left),
                .low(found[group*STEPS +: STEPS])
            );
        end
    endgenerate

    assign moved = {groups[GROUPS-1].left, found, digits};
    assign product = moved[EACH +: 2*WIDTH];
    always @(posedge clk) if (advance && enable) {held_high, held_digits} <= moved[EACH +: WIDTH+ALL];
endmodule
