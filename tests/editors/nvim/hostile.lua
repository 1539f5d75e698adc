user.attached()

vim.cmd('Pathlore preflight currency rounding')
user.choose('Currency rounding (practice')
user.wait('the evidence', function()
  return vim.fn.expand('%:.') == 'src/money.py'
end)
user.same(vim.tbl_map(function(item)
  return vim.fn.fnamemodify(vim.api.nvim_buf_get_name(item.bufnr), ':.')
end, vim.fn.getqflist()), { 'src/money.py', '.notra/practices/practice-escaping.md' })

user.attached()
local hover = user.hover(1)
user.has(hover, 'Invoice rounding')
assert(not hover:find('\27'), hover)

-- A page quotes a transcript, which may end in a modeline.
vim.o.modeline = true
vim.cmd('Pathlore search marmalade')
user.choose('marmalade')
user.wait('the page', function()
  return user.text():find('vim: set tabstop=13', 1, true)
end)
assert(vim.bo.tabstop ~= 13)
vim.cmd.close()

-- A huge file is not sent to the server, but can be noted.
vim.fn.writefile({ ('x'):rep(9 * 1024 * 1024) }, 'huge.txt')
vim.cmd.edit('huge.txt')
user.told('over 8 MiB')
user.same(vim.lsp.get_clients({ bufnr = 0 }), {})
vim.cmd('Pathlore note Generated')
user.told('Noted huge.txt')
