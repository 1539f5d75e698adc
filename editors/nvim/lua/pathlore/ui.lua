-- Messages, prompts, floating buffers and the quickfix list.
local M = {}

function M.tell(message, level)
  vim.notify('pathlore: ' .. message, level or vim.log.levels.INFO)
end

--- JSON's null arrives as vim.NIL, which is true.
function M.without_nulls(value)
  if type(value) == 'table' then
    for key, item in pairs(value) do
      value[key] = M.without_nulls(item)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

function M.one_line(text, limit)
  local line = vim.trim((text:gsub('[%s%c]+', ' ')))
  return vim.fn.strchars(line) > limit and vim.fn.strcharpart(line, 0, limit - 1) .. '…' or line
end

--- `src/a.py:3-6`, relative to the working folder.
function M.place(path, lines)
  local range = lines and (':' .. lines[1] .. (lines[2] > lines[1] and '-' .. lines[2] or '')) or ''
  return vim.fn.fnamemodify(path, ':~:.') .. range
end

--- Hands on `given`, or asks if that is empty.
function M.ask(prompt, given, done)
  if given ~= '' then
    return done(given)
  end
  vim.ui.input({ prompt = prompt }, function(answer)
    if answer and vim.trim(answer) ~= '' then
      done(vim.trim(answer))
    end
  end)
end

function M.pick(prompt, items, label, done)
  local function format_item(item)
    return M.one_line(label(item), 200)
  end
  vim.ui.select(items, { prompt = prompt, kind = 'pathlore', format_item = format_item }, function(item)
    if item then
      done(item)
    end
  end)
end

--- Fills the quickfix list from places: `path`, `text`, and optionally `lines` and `type`.
function M.quickfix(title, places)
  local items = vim.tbl_map(function(place)
    local first, last = unpack(place.lines or { 1, 1 })
    local text = M.one_line(place.text, 200)
    return { filename = place.path, lnum = first, end_lnum = last, text = text, type = place.type }
  end, places)
  vim.fn.setqflist({}, ' ', { title = 'pathlore: ' .. title, items = items })
end

--- In a split, and again in the same one. A page quotes stored text, so its modelines are not obeyed.
function M.show_page(path)
  local buffer = vim.fn.bufadd(path)
  vim.bo[buffer].modeline, vim.bo[buffer].autoread, vim.bo[buffer].swapfile = false, true, false
  vim.fn.bufload(buffer)
  local window = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(each)
    return vim.w[each].pathlore_page == vim.api.nvim_win_get_buf(each)
  end) or vim.api.nvim_open_win(buffer, true, { split = 'below', win = -1 })
  vim.api.nvim_win_set_buf(window, buffer)
  vim.api.nvim_set_current_win(window)
  vim.w[window].pathlore_page = buffer
  vim.cmd.checktime(buffer)
  local own = vim.wo[window][0]
  own.wrap, own.linebreak, own.conceallevel, own.concealcursor = true, true, 2, 'nc'
  require('pathlore.escapes').hide(buffer)
end

--- A floating Markdown buffer. `:write` calls `save(text, finished)`, which calls `finished(message or false)`.
function M.float(options, save)
  local buffer, lines = vim.api.nvim_create_buf(false, true), vim.split(options.text or '', '\n')
  vim.api.nvim_buf_set_name(buffer, 'pathlore://' .. buffer)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  local width = math.min(88, vim.o.columns - 4)
  local height = math.max(1, math.min(math.max(#lines + 1, 8), vim.o.lines - 6))
  local window = vim.api.nvim_open_win(buffer, true, {
    relative = 'editor',
    row = math.floor((vim.o.lines - height) / 2) - 2,
    col = math.floor((vim.o.columns - width) / 2) - 1,
    width = width,
    height = height,
    style = 'minimal',
    border = vim.o.winborder == '' and 'rounded' or nil,
    title = ' ' .. options.title .. ' ',
    footer = ' :w ' .. options.action .. ' · :q! cancels ',
  })
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  local own = vim.bo[buffer]
  own.buftype, own.bufhidden, own.modeline, own.filetype = 'acwrite', 'wipe', false, 'markdown'
  own.modified, own.modifiable = false, not options.preview

  -- It waits for the answer, so that `:wq` leaves the text in place when it could not be stored.
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    buffer = buffer,
    callback = function()
      local stored
      save(table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n'), function(outcome)
        stored = outcome
      end)
      vim.wait(30000, function()
        return stored ~= nil
      end, 10)
      if stored then
        own.modified = false
        if vim.fn.mode() == 'i' then
          vim.cmd.stopinsert()
        end
        vim.schedule(function()
          if vim.api.nvim_buf_is_valid(buffer) then
            vim.api.nvim_buf_delete(buffer, { force = true })
          end
          vim.cmd.redraw()
          M.tell(stored)
        end)
      end
    end,
  })
  if not options.text then
    vim.cmd.startinsert()
  end
end

return M
