-- The server escapes stored text so that it stays text, and Neovim would show those backslashes: `\_\_len\_\_`.
local M = {}

local namespace = vim.api.nvim_create_namespace('pathlore.escapes')

--- Conceals them, apart from those in code, which are the writer's own.
function M.hide(buffer)
  local found, parser = pcall(vim.treesitter.get_parser, buffer, 'markdown')
  if not (found and parser) then
    return
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  parser:parse(true)
  local inline = parser:children().markdown_inline
  for _, tree in pairs(inline and inline:trees() or {}) do
    local query = vim.treesitter.query.parse('markdown_inline', '(backslash_escape) @escape')
    for _, node in query:iter_captures(tree:root(), buffer) do
      local row, column = node:start()
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, column, { end_col = column + 1, conceal = '' })
    end
  end
end

function M.hide_in_hovers()
  vim.api.nvim_create_autocmd('FileType', {
    group = vim.api.nvim_create_augroup('pathlore.escapes', {}),
    pattern = 'markdown',
    -- Later, when the window is there and marked as a hover.
    callback = vim.schedule_wrap(function(event)
      for _, window in ipairs(vim.fn.win_findbuf(event.buf)) do
        if vim.w[window]['textDocument/hover'] then
          M.hide(event.buf)
        end
      end
    end),
  })
end

return M
