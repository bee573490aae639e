// The value whose bit of `chosen` is set, or zero. At most one is.
module cdsl_pick #(
    parameter CHOICES = 2,
    parameter BITS = 32
) (
    input wire [CHOICES-1:0] chosen,
    input wire [CHOICES*BITS-1:0] offered,
    output reg [BITS-1:0] picked
);
    integer choice;
    always @* begin
        picked = 0;
        for (choice = 0; choice < CHOICES; choice = choice + 1)
            if (chosen[choice]) picked = picked | offered[choice*BITS +: BITS];
    end
endmodule
