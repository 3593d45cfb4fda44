cadence-minutes =
    every { $n ->
        [one] minute
       *[other] { $n } minutes
    }
cadence-hours =
    every { $n ->
        [one] hour
       *[other] { $n } hours
    }
cadence-at = { $days } at { $time } ({ $zone })
cadence-daily = every day
cadence-weekday = weekday
cadence-weekly = every { $days }
cadence-fortnightly = every two weeks on { $days }
cadence-monthly = on { $day } of every month
cadence-quarterly = on { $day } of every quarter
cadence-day = day { $day }
cadence-last-day = the last day
# The first to the fourth, and the last, with spaces between them.
cadence-ordinals = first second third fourth last
cadence-nth-weekday = the { $nth } { $weekday }
cadence-moment = { $weekday } { $day } { $month } { $year } at { $time }
schedule-label = Schedule { $number }, “{ $name }”
schedule-alert-label = Alert { $number }, “{ $name }”
schedule-sent = { $label }, is sent { $when }.
schedule-sent-to = { $label }, is sent to { $to } { $when }.
schedule-checked = { $label }, is checked { $when }.
schedule-checked-for = { $label }, is checked for { $to } { $when }.
schedule-next-run = Next run: { $moment }.
schedule-is-paused = It is paused.
schedule-how-to-end = To end it, say “pause schedule { $number }” or “remove schedule { $number }”.
schedule-not-kept = Nothing was scheduled. { $why }
schedule-private-answer = This channel may not see that answer. Ask me in a direct message.
schedule-unknown-time = I can't keep to “{ $when }”.
schedule-examples = Try “every Monday at 9”, “every weekday at 17:30 Europe/Paris”, “on the 1st of every month” or “every 2 hours”.
schedule-too-often = Runs must be at least { $minutes } minutes apart.
schedule-trial-failed = A trial run failed. Please try again.
schedule-too-many = One person can have { $own } schedules, and everyone together { $all }. Remove one first.
schedule-not-yours = You have no schedule { $number }. Only its owner or an admin can change one.
schedule-removed = Schedule { $number } is removed.
schedule-paused = Schedule { $number } is paused. Say “resume schedule { $number }” to start it again.
schedule-running = Schedule { $number } is running. { $next }
schedule-none = There are no schedules here. Under an answer, say “send this every Monday at 9”.
schedule-more = And { $count } more.
schedule-how-to-change = Say “pause”, “resume” or “remove”, then “schedule” and its number.
schedule-when = When shall I send it? For another time, reply “send this every Friday at 16:00”.
# The labels of three buttons, with semicolons between them.
schedule-offered = Every weekday at 9;Every Monday at 9;Monthly on the 1st at 9
schedule-usage = Say what to send and when: a saved report or a question, then the time.
schedule-filter-or-destination = I can't tell whether that mention is part of the question, or where to send it. Ask the question alone first, then say when and where to send the answer.
schedule-name-destination = Name the channel or person in the same message as the time.
schedule-unknown-person = I can't tell who { $name } is. Pick them from the list that @ opens.
schedule-cannot-send = I can't send it there: { $why }.
schedule-cannot-send-to = I can't send it to { $to }: { $why }.
schedule-may-not-post = it must be an open channel that both you and Tally are in, and may post in
schedule-unchecked = I couldn't check the rights of { $to }.
schedule-unseen-by = { $to } may not see what it reads.
schedule-unseen-here = This channel may no longer see what it reads.
schedule-needs-approval = It needs approval, so it cannot go to another person.
schedule-query-failed = Its query gave no sound result.
schedule-not-sent = ⚠ { $label }, was not sent. { $why }
schedule-set-up-by = Set up by { $name }.
schedule-late = Late: this was due on { $due }, and is as of now.
schedule-report-heading = Scheduled report: { $title }
schedule-had-to-pause = { $label }, is paused. { $why } Once that is mended, say “resume schedule { $number }”.
alert-promise = { $reading } I'll post when that changes.
alert-unchecked = ⚠ { $label }, could not be checked. { $why } Until I say that it works again, silence does not mean that all is well.
alert-stopped = The data has stopped: nothing has arrived since { $day }, so “{ $title }” cannot be checked.
alert-figure-missing = The query left a figure missing.
alert-rows-missing = The query left rows out, so they could not all be checked.
alert-met = { $title } is { $figure }, which is { $threshold }.
alert-not-met = { $title } is { $figure }, which is not { $threshold }.
alert-met-for = { $title } is { $threshold } for { $rows }.
alert-met-for-none = { $title }: none is { $threshold }.
alert-raised = 🔔 Alert:
alert-cleared = ✓ Cleared:
alert-resumed = The data is arriving again.
alert-mended = The check works again.
threshold-at-least = at least { $amount }
threshold-at-most = at most { $amount }
threshold-other-than = other than { $amount }
threshold-above = above { $amount }
threshold-below = below { $amount }
threshold-exactly = exactly { $amount }
