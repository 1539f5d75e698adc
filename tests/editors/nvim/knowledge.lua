local FILE = 'src/支付 💳.py'

-- Before the server has started, in a project that has no .notra/ yet.
vim.cmd('10,11Pathlore crystallize 退款重试')
user.answer('Never retry a refund 🚫')
user.choose('Set up .notra/')
user.floating(true)
user.has(user.text(), 'Never retry a refund 🚫')
user.has(user.text(), '- v1.… ')
user.same(vim.fn.glob('.notra/incubating/*/*.md'), '')
vim.cmd.write()
user.told('Recorded')
user.floating(false)

user.open('NOEXT')
vim.cmd('Pathlore preflight')
user.answer('退款重试')
user.choose('退款重试 (practice) → Never retry a refund 🚫')
user.wait('the evidence', function()
  return vim.fn.expand('%:.') == FILE
end)
user.same(vim.fn.line('.'), 10)
vim.cmd.cnext()
user.has(user.text(), 'type: practice')

vim.cmd('Pathlore preflight paint the bicycle shed')
user.told('Nothing stored fits')
