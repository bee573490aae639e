-- What scripts/neovim.sh does in the editor. Each step goes through Neovim's own client, and checks what the user would see.

local function expect(what, condition)
  assert(vim.wait(20000, condition, 10), 'failed: ' .. what)
  io.stdout:write('ok  ', what, '\n')
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), '\n')
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, 'c') > 0, pattern)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mx', false)
end

local function marked()
  return vim.tbl_map(function(found)
    return found.code .. ' ' .. vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  end, vim.diagnostic.get(0))
end

local function hover_shows(pattern, wanted)
  go_to(pattern)
  press('K')
  expect('hover shows ' .. wanted, function()
    local window = vim.b.lsp_floating_preview
    return window and vim.api.nvim_win_is_valid(window) and text(vim.api.nvim_win_get_buf(window)):find(wanted, 1, true)
  end)
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
end

local function offered()
  local params = vim.lsp.util.make_position_params(0, 'utf-16')
  local _, reply = next(vim.lsp.buf_request_sync(0, 'textDocument/completion', params, 20000))
  return vim.tbl_map(function(item) return item.label end, reply.result)
end

vim.fn.writefile({ '/// 轮数。', 'pub const ROUNDS: u32 = 2 * 5;' }, '表.cdsl')
vim.fn.writefile(vim.tbl_map(function(line) return line .. '\r' end, {
  'use std::sha1;',
  'use 表::ROUNDS;',
  'struct 状态 { 左: u32, 右: u32 }',
  'pub fn 混合(消息: &[u8], s: 状态) -> u32 {',
  '/* 𠀀 */ let 摘要 = sha1::hash(消息);',
  '/* 𠀀 */ s.左+ROUNDS+摘要[0]',
  '}',
}), 'main.cdsl')
vim.cmd.edit('main.cdsl')
local main = vim.api.nvim_get_current_buf()

expect('the mismatch is underlined', function() return vim.deep_equal(marked(), { 'E0301 摘要[0]' }) end)
expect('keywords are coloured', function() return vim.fn.synID(4, 1, true) ~= 0 end)
go_to('摘要\\[')
vim.lsp.buf.code_action({ apply = true })
expect('the offered cast mends it', function() return text():find('摘要[0] as u32', 1, true) and #marked() == 0 end)

hover_shows('摘要\\[', '摘要: [u8; 20]')
hover_shows('+\\zsROUNDS', '// 0xa')
hover_shows('+\\zsROUNDS', '轮数。')

go_to('hash')
press('<C-]>')
expect('a definition opens the library', function()
  return vim.fn.expand('%:t') == 'sha1.cdsl' and vim.bo.readonly and vim.fn.expand('<cword>') == 'hash'
end)
local copy = vim.fn.expand('%:p')
expect('the library file is served too', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
hover_shows('fn \\zshash', 'pub fn hash')
vim.api.nvim_set_current_buf(main)

go_to('+\\zsROUNDS')
press('<C-]>')
expect('a definition opens a module', function() return vim.fn.expand('%:t') == '表.cdsl' and vim.fn.line('.') == 2 end)
press('ciwSTEPS<Esc>')
vim.cmd('hide buffer ' .. main)
expect('its unsaved change reaches the importer', function() return vim.deep_equal(marked(), { 'E0201 ROUNDS' }) end)

local sound = text()
go_to('let')
press('olet t = rotl(s.<Esc>')
expect('a half-typed line is an error', function() return #marked() == 2 end)
vim.wo.virtualedit = 'onemore'
press('$l')
expect('fields complete in it', function() return vim.deep_equal(offered(), { '左', '右' }) end)
press('gO')
expect('the outline survives it', function()
  return vim.iter(vim.fn.getloclist(0)):any(function(item) return item.text:find('[Function] 混合', 1, true) end)
end)
vim.cmd.lclose()
vim.api.nvim_buf_set_lines(main, 0, -1, true, vim.split(sound, '\n'))

vim.lsp.buf.format({ timeout_ms = 20000 })
vim.cmd('silent write')
expect('formatting gives what `cdsl fmt` wants', function()
  return text() ~= sound and vim.bo.fileformat == 'dos' and vim.system({ 'cdsl', 'fmt', '--check', 'main.cdsl' }):wait().code == 0
end)

vim.lsp.get_clients()[1]:stop()
expect('the server ends, and removes its copies', function() return #vim.lsp.get_clients() == 0 and not vim.uv.fs_stat(copy) end)
