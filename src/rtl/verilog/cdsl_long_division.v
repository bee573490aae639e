// Long division, spread over some cycles. It takes the dividend in the first, and has its results in the last.
module cdsl_long_division #(
    parameter BITS = 32,
    parameter WIDTH = 32,
    parameter POLYNOMIALS = 0,
    parameter CYCLES = 1
) (
    input wire clk,
    input wire advance,
    input wire enable,
    input wire is_first,
    input wire [BITS-1:0] dividend,
    input wire [WIDTH:0] divisor,
    input wire [WIDTH-1:0] terms,
    output wire [BITS-1:0] quotient,
    output wire [WIDTH-1:0] remainder
);
    localparam NEEDED = (BITS + CYCLES - 1) / CYCLES;
    localparam STEPS = NEEDED < 8 ? NEEDED : 8;
    localparam GROUPS = (NEEDED + STEPS - 1) / STEPS;
    localparam EACH = GROUPS * STEPS;
    localparam ALL = EACH * CYCLES;

    // The dividend leaves at the top of `digits` as the quotient comes in below.
    reg [ALL-1:0] padded, held_digits;
    reg [WIDTH-1:0] held_remainder;
    wire starts = CYCLES == 1 || is_first;
    wire [ALL-1:0] digits = starts ? padded : held_digits;
    wire [EACH-1:0] found;
    wire [ALL+EACH-1:0] moved = {digits, found};
    wire unused_digits = &{1'b0, moved[ALL+EACH-1:ALL]};
    always @* begin
        padded = 0;
        padded[BITS-1:0] = dividend;
    end

    genvar group;
    generate
        for (group = 0; group < GROUPS; group = group + 1) begin : groups
            wire [WIDTH-1:0] given, left;
            if (group == 0) begin : first
                assign given = starts ? 0 : held_remainder;
            end else begin : further
                assign given = groups[group-1].left;
            end
            cdsl_division_steps #(.STEPS(STEPS), .WIDTH(WIDTH), .POLYNOMIALS(POLYNOMIALS)) steps (
                .enable(enable),
                .divisor(divisor),
                .terms(terms),
                .so_far(given),
                .digits(digits[ALL-1 - group*STEPS -: STEPS]),
                .remainder(left),
                .quotient(found[EACH-1 - group*STEPS -: STEPS])
            );
        end
    endgenerate

    assign quotient = moved[BITS-1:0];
    assign remainder = groups[GROUPS-1].left;
    always @(posedge clk) if (advance && enable) {held_digits, held_remainder} <= {moved[ALL-1:0], remainder};
endmodule
