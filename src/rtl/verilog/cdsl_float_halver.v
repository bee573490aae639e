// Half of an `f32`.
module cdsl_float_halver (
    input wire [31:0] a,
    output wire [31:0] result
);
    wire [30:0] subnormal = {8'd0, a[23:1]} + {30'd0, a[1] && a[0]};
    wire [30:0] normal = {a[30:23] - {7'd0, a[30:23] != 8'hff}, a[22:0]};
    assign result = a[30:0] > 31'h7f800000 ? 32'h7fc00000 : {a[31], a[30:24] == 0 ? subnormal : normal};
endmodule
