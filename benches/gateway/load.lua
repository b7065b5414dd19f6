-- For wrk with one thread. It takes turns among some open conversations, checks each response, and prints JSON.
local reply, prefix, turns, open, verdict
local head, requests = {}, 0
-- Global, so that `done` can read them.
wrong, begun, runs = 0, 0, 0

function init(arguments)
  local template = io.open(arguments[1]):read("*a")
  reply, prefix = arguments[2], arguments[3]
  turns, open, verdict = tonumber(arguments[4]), tonumber(arguments[5]), arguments[6]
  -- Split once, so that a request costs the load generator little.
  for piece in (template:match("^(.*)@TURNS@") .. "@NUMBER@"):gmatch("(.-)@NUMBER@") do
    table.insert(head, piece)
  end
  wrk.headers["content-type"] = "application/json"
  wrk.headers["authorization"] = "Bearer sk-for-the-mock"
end

function request()
  local round = math.floor(requests / open)
  local turn = round % turns
  local number = string.format("%s-%d-%d", prefix, math.floor(round / turns), requests % open)
  requests = requests + 1
  if turn == 0 then begun = begun + 1 end
  local later = ',{"role":"assistant","content":"' .. reply .. '"},{"role":"user","content":"Please say that again."}'
  return wrk.format("POST", nil, nil, table.concat(head, number) .. later:rep(turn) .. "]}")
end

local seen = {}
function response(status, headers, body)
  if status ~= 200 or not body:find(reply, 1, true) or (headers["evidenced-verdict"] or "") ~= verdict then
    wrong = wrong + 1
  end
  local run = headers["evidenced-run"]
  if run and not seen[run] then
    seen[run], runs = true, runs + 1
  end
end

local worker
function setup(thread)
  worker = thread
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"replies": %d, "seconds": %f, "median_ms": %f, "wrong": %d, "begun": %d, "runs": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3,
    worker:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout,
    worker:get("begun"), worker:get("runs")))
end
