// Decides which bundle comes next, when the machine stalls, and when a run ends.
module cdsl_sequencer #(
    parameter ADDRESS_BITS = 14,
    parameter TARGET_BITS = 16,
    parameter CALL_DEPTH = 32,
    parameter DELAY_SLOTS = 0,
    parameter BRANCH_CYCLES = 0,
    parameter HAS_LOOP = 0
) (
    input wire clk,
    input wire reset,
    input wire start,
    // What the bundle at hand does.
    input wire jumps,
    input wire calls,
    input wire returns,
    input wire traps,
    input wire halts,
    input wire starts_loop,
    input wire ends_loop,
    input wire [TARGET_BITS-1:0] target,
    input wire [31:0] count,
    input wire memory_wait,
    input wire memory_error,
    output wire [ADDRESS_BITS-1:0] fetch_address,
    output wire issuing,  // There is a bundle at hand.
    output wire advance,  // It completes in this cycle.
    output reg done,
    output reg trap,
    output reg [1:0] trap_cause,
    output reg [TARGET_BITS-1:0] trap_site
);
    localparam [1:0] AT_SITE = 0, BAD_ACCESS = 1, TOO_DEEP = 2, NO_CALL = 3;
    localparam ENTRIES = CALL_DEPTH > 1 ? CALL_DEPTH : 2;
    localparam ENTRY_BITS = $clog2(ENTRIES);
    localparam [31:0] MOST_CALLS = CALL_DEPTH, SLOTS = DELAY_SLOTS, BUBBLES = BRANCH_CYCLES;

    reg running;
    reg [ADDRESS_BITS-1:0] bundle, delayed;
    reg [4:0] slots_left;
    reg [7:0] bubbles_left;
    reg [31:0] trips;
    reg [ADDRESS_BITS-1:0] stack [0:ENTRIES-1];
    reg [ENTRY_BITS:0] depth;

    wire [ENTRY_BITS-1:0] top = depth[ENTRY_BITS-1:0] - 1'b1;
    wire overflows = calls && depth == MOST_CALLS[ENTRY_BITS:0];
    wire underflows = returns && depth == 0;
    wire fails = traps || memory_error || overflows || underflows;

    wire transfers = jumps || calls || returns;
    wire [ADDRESS_BITS-1:0] destination = returns ? stack[top] : target[ADDRESS_BITS-1:0];
    wire departs = DELAY_SLOTS == 0 ? transfers : slots_left == 1;
    wire repeats = HAS_LOOP != 0 && ends_loop && trips != 1;
    wire [ADDRESS_BITS-1:0] following = bundle + 1'b1;
    wire [ADDRESS_BITS-1:0] next = departs && DELAY_SLOTS != 0 ? delayed : departs || repeats ? destination : following;

    assign issuing = running && (BRANCH_CYCLES == 0 || bubbles_left == 0);
    assign advance = issuing && !memory_wait;
    assign fetch_address = start ? 0 : advance ? next : bundle;

    always @(posedge clk) begin
        bundle <= fetch_address;
        if (reset || start) begin
            {running, done, trap} <= {!reset, 2'b00};
            {slots_left, bubbles_left, depth, trips} <= 0;
        end else if (advance) begin
            {running, done, trap} <= {!(halts || fails), halts && !fails, fails};
            trap_cause <= memory_error ? BAD_ACCESS : overflows ? TOO_DEEP : underflows ? NO_CALL : AT_SITE;
            trap_site <= target;
            if (transfers) {delayed, slots_left} <= {destination, SLOTS[4:0]};
            else if (slots_left != 0) slots_left <= slots_left - 1'b1;
            if (departs) bubbles_left <= BUBBLES[7:0];
            if (calls) stack[depth[ENTRY_BITS-1:0]] <= following + SLOTS[ADDRESS_BITS-1:0];
            if (calls || returns) depth <= calls ? depth + 1'b1 : depth - 1'b1;
            if (starts_loop || ends_loop) trips <= starts_loop ? count : trips - 1'b1;
        end else if (bubbles_left != 0) begin
            bubbles_left <= bubbles_left - 1'b1;
        end
    end
endmodule
