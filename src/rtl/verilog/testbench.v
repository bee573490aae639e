// Loads an image into the core and runs it. It stands for the memories, with the machine's banks and cache.
//
//   +image=FILE       what `cdsl build --emit hex` wrote
//   +arguments=FILE   bytes of memory, as for $readmemh; optional
//   +dump=FILE        where the first +dump_bytes=N bytes of memory go after the run; optional
//   +max_cycles=N     optional
module testbench;
    // The machine's figures.

    reg clk = 0, reset = 1, start = 0, running = 0;
    always #1 clk <= !clk;

    wire done, trap;
    wire [1:0] trap_cause;
    wire [TARGET_BITS-1:0] trap_site;
    wire [ADDRESS_BITS-1:0] fetch_address;
    reg [8*BUNDLE_BYTES-1:0] fetch_bundle;
    reg page_write = 0;
    reg [31:0] page_number, page_word;
    wire [PORTS-1:0] memory_read, memory_write;
    wire [32*PORTS-1:0] memory_address;
    wire [3*PORTS-1:0] memory_size;
    wire [8*PORT_BYTES*PORTS-1:0] memory_write_data, memory_read_data;
    wire [PORTS-1:0] is_wrong;
    reg [31:0] stalls = 0;
    wire memory_wait = stalls != 0;

    cdsl_core core (
        .clk(clk),
        .reset(reset),
        .start(start),
        .done(done),
        .trap(trap),
        .trap_cause(trap_cause),
        .trap_site(trap_site),
        .fetch_address(fetch_address),
        .fetch_bundle(fetch_bundle[BUNDLE_BITS-1:0]),
        .page_write(page_write),
        .page_number(page_number[PAGE_NUMBER_BITS-1:0]),
        .page_word(page_word),
        .memory_read(memory_read),
        .memory_write(memory_write),
        .memory_address(memory_address),
        .memory_size(memory_size),
        .memory_write_data(memory_write_data),
        .memory_read_data(memory_read_data),
        .memory_wait(memory_wait),
        .memory_error(|is_wrong)
    );

    reg [7:0] image [0:IMAGE_BYTES-1];
    reg [7:0] memory [0:MEMORY_BYTES-1];

    function [31:0] word(input [31:0] from);
        word = {image[from+3], image[from+2], image[from+1], image[from]};
    endfunction

    // Each word of the pages, below the number of its page.
    reg [63:0] page_words [0:PAGE_WORDS];
    reg [8*1024-1:0] path;
    reg [63:0] cycles = 0, max_cycles;
    integer page_count, at, record, offset, dump_bytes;
    initial begin
        if ($value$plusargs("image=%s", path)) $readmemh(path, image);
        if (word(0) !== MAGIC || word(VERSION_AT) !== VERSION || {word(FINGERPRINT_AT + 4), word(FINGERPRINT_AT)} !== FINGERPRINT) begin
            $display("error: +image=FILE must name an image for this machine");
            $finish;
        end else begin
            for (at = 0; at < MEMORY_BYTES; at = at + 1) memory[at] = 0;
            at = CODE_AT + word(BUNDLES_AT) * BUNDLE_BYTES;
            page_count = 0;
            for (record = 0; record < word(PAGES_AT); record = record + 1) begin
                for (offset = 0; offset < word(at + 8); offset = offset + 4) begin
                    page_words[page_count] = {word(at), word(at + 12 + offset)};
                    page_count = page_count + 1;
                end
                at = at + 12 + offset;
            end
            for (record = 0; record < word(CONSTANTS_AT); record = record + 1) begin
                for (offset = 0; offset < word(at + 4); offset = offset + 1) memory[word(at) + offset] = image[at + 8 + offset];
                at = at + 8 + offset;
            end
            if ($value$plusargs("arguments=%s", path)) $readmemh(path, memory);
            if (!$value$plusargs("max_cycles=%d", max_cycles)) max_cycles = 500_000_000;
        end
    end

    integer loaded = 0;
    always @(posedge clk) begin
        {reset, page_write, start} <= 0;
        if (loaded < page_count) {page_write, page_number, page_word} <= {1'b1, page_words[loaded]};
        if (loaded == page_count) start <= 1;
        if (loaded <= page_count) loaded <= loaded + 1;
        if (start) running <= 1;
        if (running) cycles <= cycles + 1;
        if (running && (done || trap || cycles == max_cycles)) begin
            if (done) $display("halted after %0d cycles", cycles);
            else if (trap) $display("trapped after %0d cycles, with cause %0d at site %0d", cycles, trap_cause, trap_site);
            else $display("still running after %0d cycles", cycles);
            if ($value$plusargs("dump=%s", path) && $value$plusargs("dump_bytes=%d", dump_bytes))
                $writememh(path, memory, 0, dump_bytes - 1);
            $finish;
        end
    end

    reg [8*BUNDLE_BYTES-1:0] fetched;
    integer place;
    always @(posedge clk) begin
        for (place = 0; place < BUNDLE_BYTES; place = place + 1)
            fetched[8*place +: 8] = image[CODE_AT + fetch_address * BUNDLE_BYTES + place];
        fetch_bundle <= fetched;
    end

    genvar port, lane;
    generate
        for (port = 0; port < PORTS; port = port + 1) begin : ports
            wire [31:0] address = memory_address[32*port +: 32];
            wire [32:0] bytes = 33'd1 << memory_size[3*port +: 3];
            wire is_misaligned = (address & (bytes[31:0] - 1) & (ALIGNMENT - 1)) != 0;
            assign is_wrong[port] = (memory_read[port] || memory_write[port]) && (is_misaligned || address + bytes > MEMORY_BYTES);
            for (lane = 0; lane < PORT_BYTES; lane = lane + 1) begin : lanes
                assign memory_read_data[8*(PORT_BYTES*port + lane) +: 8] = memory[address + lane];
                always @(posedge clk)
                    if (memory_write[port] && !memory_wait && lane < bytes)
                        memory[address + lane] <= memory_write_data[8*(PORT_BYTES*port + lane) +: 8];
            end
        end
    endgenerate

    // Each set of the cache has the numbers of its lines, the most recently used first.
    reg [31:0] lines [0:SETS*WAYS-1];
    integer entry;
    initial for (entry = 0; entry < SETS * WAYS; entry = entry + 1) lines[entry] = ~0;

    // The way that holds a line, or else the last.
    function integer way_of(input [31:0] number);
        integer way;
        begin
            way_of = WAYS - 1;
            for (way = 0; way < WAYS; way = way + 1) if (lines[number % SETS * WAYS + way] == number) way_of = way;
        end
    endfunction

    // A bundle waits for its busiest bank, and for each line that it misses. It uses its hits first, in order of address.
    reg [33:0] wanted [0:PORTS*PORT_BYTES-1];
    reg [33:0] served, next;
    reg [63:0] banks;
    reg [31:0] queues [0:63];
    reg [31:0] first, last, row, line, longest, misses;
    integer access, count, index;
    always @(negedge clk)
        if (stalls != 0) stalls <= stalls - 1;
        else if ((BANKS > 0 || MISS_CYCLES > 0) && (memory_read | memory_write) != 0 && is_wrong == 0) begin
            {count, longest, misses, served} = 0;
            for (index = 0; index < BANKS; index = index + 1) queues[index] = 0;
            for (access = 0; access < PORTS; access = access + 1)
                if (memory_read[access] || memory_write[access]) begin
                    first = memory_address[32*access +: 32];
                    last = first + (1 << memory_size[3*access +: 3]) - 1;
                    banks = 0;
                    if (BANKS > 0) for (row = first / BANK_BYTES; row <= last / BANK_BYTES; row = row + 1) banks[row % BANKS] = 1;
                    for (index = 0; index < BANKS; index = index + 1)
                        if (banks[index]) begin
                            if (queues[index] > longest) longest = queues[index];
                            queues[index] = queues[index] + 1;
                        end
                    for (line = first / LINE_BYTES; line <= last / LINE_BYTES; line = line + 1) begin
                        wanted[count] = {1'b1, lines[line % SETS * WAYS + way_of(line)] != line, line};
                        count = count + 1;
                    end
                end
            repeat (count) begin
                next = ~0;
                for (index = 0; index < count; index = index + 1) if (wanted[index] > served && wanted[index] < next) next = wanted[index];
                if (!(&next)) begin
                    served = next;
                    line = next[31:0];
                    misses = misses + {31'd0, next[32]};
                    for (index = way_of(line); index > 0; index = index - 1)
                        lines[line % SETS * WAYS + index] = lines[line % SETS * WAYS + index - 1];
                    lines[line % SETS * WAYS] = line;
                end
            end
            stalls <= longest + misses * MISS_CYCLES;
        end
endmodule
