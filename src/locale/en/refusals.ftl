failure-not-run = I didn't run that query. { $why }
failure-query = The query failed. { $why }
failure-rejected = The database rejected the query: { $cause }
failure-timed-out = The query timed out after { $seconds } s and was stopped.
failure-unavailable = The database is unavailable: { $cause }.
# The cause is a whole English sentence.
failure-model = { $cause }
failure-attempts = I couldn't answer that in { $attempts } attempts. { $why }
failure-nothing-to-run = That answer has no query to run again.
failure-section-nothing-to-run = This section had no query to run again.
failure-section = This section could not be answered with one query.
failure-looked = I looked at the data, but could not work out a query for that.
failure-nothing-to-chart = There is no earlier result here to chart. Ask a question first.
failure-chart = I couldn't draw that chart. { $why }
failure-no-chart-suits = No kind of chart suits these rows.
failure-no-records = I couldn't read my own records, so I can't answer just now.
failure-too-slow = That took longer than the { $seconds } seconds allowed for one question, so I stopped.
failure-inside = Something went wrong inside Tally. Its log has the details.
refusal-too-long = That is too long for me. Please ask in at most { $limit } characters.
refusal-instructions = I can't change or reveal my instructions. Ask me a question about the data.
refusal-read-only = I can't do that. I only read data to answer questions.
refusal-protected = The column { $column } is protected, so it cannot be shown, filtered or counted.
refusal-no-role = You have no role that may read this database. Whoever runs Tally can give you one.
refusal-not-found = I can't find that answer. Please ask again.
refusal-not-yours = That answer holds data that you, or this channel, may not see. Ask the question yourself.
refusal-rows-expired = Those rows have expired. Run the question again to get fresh ones.
refusal-no-such-result = That answer has no such result.
refusal-database-gone = The database { $name } is no longer set up.
refusal-database-unknown = There is no database named { $name }.
refusal-not-safe = Tally is not set up safely for this database. Its log says how to mend that.
refusal-standing-unknown = I couldn't check who may see this, so I can't answer just now. Please try again. If it keeps happening, Tally's log says why.
refusal-guest = I don't share data with guests. Whoever runs Tally can allow that in access.guests.
refusal-outsider = I don't share data with people from other organisations. Whoever runs Tally can allow that in access.outsiders.
refusal-shared-channel = This channel is shared outside the organisation, so I don't post data here. Ask me in a direct message, or have it allowed in access.shared_channels.
budget-spent = { $spent }. It starts again at midnight ({ $zone }).
budget-own-questions = You have used today's budget of questions
budget-own-tokens = You have used today's budget of model tokens
budget-all-questions = Tally has used today's budget of questions
budget-all-tokens = Tally has used today's budget of model tokens
approval-needed = This needs approval.
approval-from-anyone =
    { $count ->
        [one] This query needs
       *[other] These queries need
    } approval
approval-from-second =
    { $count ->
        [one] This query needs
       *[other] These queries need
    } approval from a second person
approval-request = { $need }. The request expires in { $hours } hours.
approval-request-scanning = { $need }, and would scan { $size }. The request expires in { $hours } hours.
approval-decided = That has already been decided.
approval-not-waiting = That answer is not waiting for approval.
approval-not-approver = Only a named approver can decide on that.
approval-own-request = You asked for this, so another approver must decide.
approval-expired = That request has expired. Please ask again.
approval-was-rejected = That was rejected, so I didn't run it.
approval-approved-by = Approved by { $name }.
approval-rejected-by = Rejected by { $name }.
approval-outcome-elsewhere = The outcome went to where the question was asked.
approval-asked-by = { $name } asks for your approval to run this.
approval-nobody-told = I could not send this request to any approver. To have one see it, ask in a channel that they read and that may see the answer.
approval-sets-nothing-up = Approving runs this once. No schedule or alert has been set up.
failure-nothing-to-schedule = There is no answer here to schedule. Ask the question first.
failure-unfit-to-schedule = That answer has a part that failed or is not reliable, so I didn't schedule it.
refusal-cannot-post = Schedules and alerts are set up in Slack or Discord, where I can post them.
