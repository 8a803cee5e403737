-- The last line of the site's job_submit.lua loads this, after a table of `settings`. It runs once
-- the site's own function has accepted a job. It does no I/O, and no fault of its own refuses a job.

-- Slurm marks a 16-bit or 32-bit number that was not given with one of its two highest values.
local function given(number)
  local unset = number == nil or number == 65534 or number == 65535 or number >= 4294967294
  return not unset and number or nil
end

-- What follows "gpu" in each request for GPUs. Each release spells them its own way: "gpu:2",
-- "gres:gpu:a100:2", "gres/gpu=2", "gres:gpu".
local function gpu_requests(tres)
  local requests = {}
  for item in string.gmatch(tres or "", "[^,]+") do
    local rest = string.match(item, "^gres[:/]gpu(.*)") or string.match(item, "^gpu(.*)")
    if rest and not string.match(rest, "^[^:=]") then table.insert(requests, rest) end
  end
  return requests
end

local function gpus_in(tres)
  local count = 0
  for _, request in ipairs(gpu_requests(tres)) do
    count = count + (tonumber(string.match(request, "[:=](%d+)$")) or 1)
  end
  return count
end

-- The charge for the GPU type that all of the job's requests name, if there is one.
local function charge_by_gpu_type(job)
  local found
  for _, key in ipairs({ "tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task" }) do
    for _, request in ipairs(gpu_requests(job[key])) do
      local charge = settings.gpu_type_charges[string.lower(string.match(request, "^:([^:=]+)") or "")]
      if not charge or (found and found ~= charge) then return nil end
      found = charge
    end
  end
  return found
end

-- Slurm may choose any of the job's partitions, so the highest charge counts.
local function charge_for(job, partitions)
  local by_type = charge_by_gpu_type(job)
  local usual = by_type or settings.usual_charge
  if next(partitions) == nil then return usual end
  local most = { watts_per_gpu = 0, gpus_per_node = 0 }
  for name in pairs(partitions) do
    local charge = by_type or settings.partition_charges[name] or usual
    local watts = settings.protected[name] and charge.watts_per_protected_gpu or charge.watts_per_gpu
    most.watts_per_gpu = math.max(most.watts_per_gpu, watts)
    most.gpus_per_node = math.max(most.gpus_per_node, charge.gpus_per_node)
  end
  return most
end

local function has_whole_nodes(job, partitions)
  for _, partition in pairs(partitions) do
    if partition.max_share == 0 then return true end
  end
  return job.shared == 0
end

local function gpus_of(job, partitions, gpus_per_node)
  local tasks = given(job.num_tasks)
  local per_node = given(job.ntasks_per_node)
  local nodes = given(job.min_nodes) or (tasks and per_node and math.ceil(tasks / per_node)) or 1
  local gpus = math.max(
    gpus_in(job.tres_per_job),
    tasks and given(job.ntasks_per_tres) and math.ceil(tasks / job.ntasks_per_tres) or 0,
    gpus_in(job.tres_per_node) * nodes,
    gpus_in(job.tres_per_socket) * (given(job.sockets_per_node) or 1) * nodes,
    gpus_in(job.tres_per_task) * (tasks or (per_node or 1) * nodes))
  if gpus > 0 and has_whole_nodes(job, partitions) then
    return math.max(nodes, math.ceil(gpus / gpus_per_node)) * gpus_per_node
  end
  return gpus
end

-- Those that the job names, or else the default one.
local function partitions_of(names, all)
  local found = {}
  for name, partition in pairs(all or {}) do
    local named = names and string.find("," .. names .. ",", "," .. name .. ",", 1, true)
    if named or (not names and partition.flag_default == 1) then found[name] = partition end
  end
  return found
end

local function watts_for(job, partitions, least_gpus)
  local charge = charge_for(job, partitions)
  return math.max(least_gpus, gpus_of(job, partitions, charge.gpus_per_node)) * charge.watts_per_gpu
end

-- The count of joulepod's license in a list, and the other licenses.
local function split_licenses(list)
  local watts, others = 0, {}
  for item in string.gmatch(list or "", "[^,;]+") do
    if string.match(item, "^[^:=*]*") == settings.license then
      watts = watts + (tonumber(string.match(item, "%d+$")) or 1)
    else
      table.insert(others, item)
    end
  end
  return watts, others
end

-- Slurm refuses a license on a later part of a heterogeneous job, or beside a choice of licenses.
local function takes_watts(job)
  return settings.license and (given(job.het_job_offset) or 0) == 0 and
    not string.find(job.licenses or "", "|", 1, true)
end

local function set_watts(job, list, watts)
  local had, licenses = split_licenses(list)
  if watts > 0 then table.insert(licenses, string.format("%s:%.0f", settings.license, watts)) end
  if watts > 0 or had > 0 then job.licenses = table.concat(licenses, ",") end
end

local function deadline_of(job)
  for _, entry in pairs(job.spank_job_env or {}) do
    local seconds = string.match(entry, "^FINISH_BY=(%d+)$") or string.match(entry, "^SPANK_FINISH_BY=(%d+)$")
    if seconds and #seconds <= 10 then return tonumber(seconds) end
  end
end

local function minutes_allowed(job, partitions)
  local minutes = job.time_limit
  if minutes ~= 4294967294 then return minutes < 4294967294 and minutes or nil end
  minutes = 0
  for _, partition in pairs(partitions) do
    local limit = given(partition.default_time) or given(partition.max_time)
    if not limit then return nil end
    minutes = math.max(minutes, limit)
  end
  return minutes
end

-- The begin time is only long enough for the server to see the job and move it. So with no server
-- the job starts almost at once, and no job is ever held.
local function record_deadline(job, partitions)
  local deadline = deadline_of(job)
  if not deadline then return end
  local now = os.time()
  local earliest = math.max(now, job.begin_time or 0)
  local minutes = minutes_allowed(job, partitions)
  if not settings.grace_s then
    return slurm.log_user("joulepod: this cluster does not defer jobs, so --finish-by does nothing")
  elseif not job.script then
    return slurm.log_user("joulepod: only a batch job waits for a cleaner grid")
  elseif not minutes or minutes == 0 then
    return slurm.log_user("joulepod: --finish-by needs --time; the job starts as soon as it can")
  elseif earliest + 60 * minutes > deadline then
    return slurm.log_user("joulepod: its time limit runs past --finish-by; the job starts as soon as it can")
  end
  local record = string.format("joulepod_earliest=%.0f joulepod_finish_by=%.0f", earliest, deadline)
  job.admin_comment = job.admin_comment and job.admin_comment .. " " .. record or record
  local begin = math.max(earliest, now + settings.grace_s)
  if begin + 60 * minutes <= deadline then job.begin_time = begin end
end

local function on_submit(job, all_partitions)
  local partitions = partitions_of(job.partition, all_partitions)
  if takes_watts(job) then
    set_watts(job, job.licenses, watts_for(job, partitions, 0))
  end
  record_deadline(job, partitions)
end

-- Keeps a job's owner from lowering its watt licenses with scontrol update.
local function on_modify(change, job, all_partitions, uid)
  if not takes_watts(job) or uid ~= job.user_id then return end
  local merged = setmetatable({}, { __index = function(_, key)
    local value = change[key]
    if type(value) == "number" then value = given(value) end
    return value or job[key]
  end })
  local had = split_licenses(job.licenses)
  -- A job's record lacks its task counts, but the watts that it has tell its GPUs.
  local had_charge = charge_for(job, partitions_of(job.partition, all_partitions))
  local had_gpus = math.floor(had / math.max(1, had_charge.watts_per_gpu))
  local needed = watts_for(merged, partitions_of(merged.partition, all_partitions), had_gpus)
  -- Slurm lets only an operator change the licenses of a job that has started.
  local is_pending = job.job_state % 256 == 0
  if change.licenses or (needed > had and is_pending) then
    set_watts(change, merged.licenses, math.max(had, needed))
  end
end

local function after(sites_own, ours)
  return function(...)
    local outcome = slurm.SUCCESS
    if sites_own then outcome = sites_own(...) end
    if outcome ~= slurm.SUCCESS and outcome ~= nil then return outcome end
    local done, problem = pcall(ours, ...)
    if not done then slurm.log_info("joulepod: %s", tostring(problem)) end
    return slurm.SUCCESS
  end
end

local submit = after(slurm_job_submit, on_submit)

-- With the deadline 0, the SPANK plugin only asks whether this script is loaded. That is no job,
-- so the site's own function does not see it.
function slurm_job_submit(job, ...)
  local _, deadline = pcall(deadline_of, job)
  if deadline ~= 0 then return submit(job, ...) end
  slurm.log_user("joulepod: job_submit.lua is loaded")
  return slurm.ERROR
end

slurm_job_modify = after(slurm_job_modify, on_modify)
