headline-titled = { $title }: { $text }
headline-cell = { $heading } { $value }
headline-aside = { $text } ({ $aside })
headline-so-far = { $period }, so far
headline-course = { $measure } went from { $from } to { $to }.
headline-highest =
    { $names } { $count ->
        [one] ranks
       *[other] tie for
    } highest on { $measure }, at { $figure }.
headline-lowest =
    { $names } { $count ->
        [one] ranks
       *[other] tie for
    } lowest on { $measure }, at { $figure }.
headline-of-those-shown = { $measure } among those shown
headline-range = { $measure } ranged from { $least } to { $most }.
headline-list = { $names }.
headline-rows = { $rows }.
headline-more-rows = more than { $rows }.
headline-of-rows-shown = of the { $rows } shown
headline-open-period = the last period is not over yet
headline-skips-periods = periods with no rows are left out of the average
headline-no-label = (none)
headline-unreliable = Don't rely on this result. { $problems }
headline-no-rows = No rows match.
headline-no-value = There is no value for that in the data.
count-more-than = more than { $count }
count-at-least = at least { $count }
count-of = { $count } of { $all }
# Each number's word, counting from nought.
number-words = zero one two three four five six seven eight nine ten eleven twelve
change-rose = rose { $size }
change-fell = fell { $size }
change-stayed = did not change
change-up = up { $size }
change-down = down { $size }
change-unchanged = unchanged
change-above = { $size } above
change-below = { $size } below
change-level = level with
note-limited = These are the first { $kept } of { $all }.
note-limited-uncounted = These are the first { $kept }; there may be more.
note-capped = Rows were left out: this is the first { $kept } of { $rows }.
note-capped-uncounted = Rows were left out: this is the first { $kept }, and they were not all counted.
note-no-chart = No chart was drawn. { $why }
note-run-again = The earlier rows had expired, so I ran the query again.
note-not-saved = This answer could not be saved, so a follow-up will not know of it.
note-scanned = Scanned { $size }.
note-scanned-at-most = Scanned at most { $size }.
note-readers-unknown = I couldn't check who is in that channel: { $why }.
clarify-database = Which database is that about?
comment-interrupted = The turn was interrupted before its { $kind } was written.
comment-left-out = The { $kind } is left out, as the rows did not bear it out.
comment-failed = The { $kind } could not be written. { $why }
comment-unfinished = The { $kind } is unfinished. { $why }
report-none-saved = There are no saved reports.
report-saved = Saved reports:
report-name-one = Name a saved report, or any topic.
report-too-long = A report has at most { $most } sections; the rest were left out.
report-section-failed = { $title }: failed.
report-section-unreliable = { $title }: not reliable.
step-profile = Getting to know the data
step-plan = Reading the question
step-look = Looking at the data
step-run = Running the query
step-repair = Correcting the query
step-chart = Drawing the chart
step-comment = Reading the results
headline-unnamed = value
note-redacted = The query saw { $column } with the secrets and contact details inside it hidden.
note-columns-left-out = Columns of { $table } that you may not read were left out.
note-private-columns = Left out for privacy: { $columns }.
note-rows-filtered = Only the rows of { $table } that you may see are included.
note-values-hidden = Some values of { $column } are hidden for privacy.
