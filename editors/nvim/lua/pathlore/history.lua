-- Finding the conversation behind some code or some words.
local M = {}

local server = require('pathlore.server')
local ui = require('pathlore.ui')

local function day(found)
  return (found.time or ''):sub(1, 10) .. ' ' .. found.agent
end

local function open(call, found)
  if found.session then
    -- The words may be in a tool's output, which is otherwise cut short.
    local full = found.lane == 'tool'
    server.run('session', { root = call.root, session = found.session, turn = found.turn, full = full, show = true })
  else
    ui.tell(ui.one_line(found.snippet, 400))
  end
end

function M.why(call)
  local file = server.file(call.buffer)
  if not file then
    return ui.tell('This buffer is not a file.', vim.log.levels.ERROR)
  end
  local target = file .. ':' .. table.concat(call.lines or { call.line }, '-')
  server.run('why', { root = call.root, target = target }, function(result)
    local origins = #result.origins > 0 and result.origins or result.committed_in
    if #origins == 0 then
      return ui.tell('No recorded session wrote this.')
    elseif #result.origins == 1 then
      return open(call, result.origins[1])
    end
    ui.pick(#result.origins > 0 and 'Written in' or 'Writer unknown; committed in', origins, function(origin)
      return day(origin) .. ': ' .. origin.prompt
    end, function(origin)
      open(call, origin)
    end)
  end)
end

function M.search(call)
  ui.ask('Search history: ', call.text, function(query)
    server.run('search', { root = call.root, query = query }, function(found)
      if #found.hits == 0 then
        return ui.tell('No matches.')
      end
      ui.pick('History', found.hits, function(hit)
        return day(hit) .. ' ' .. hit.lane .. ': ' .. hit.snippet
      end, function(hit)
        open(call, hit)
      end)
    end)
  end)
end

return M
