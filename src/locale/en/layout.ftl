layout-first-rows = First { $shown } of { $total }
layout-latest-rows = Latest { $shown } of { $total }
layout-more-than = more than { $rows }
layout-first-columns = First { $shown } of { $total } columns
layout-by = { $figure } by { $keys }
layout-so-far = { $period } (so far)
layout-week-in-sentence = the week of { $day }
layout-day-of-month = { $day } { $month }
layout-quarter = Q{ $quarter }
layout-yes = Yes
layout-no = No
layout-item = Item
layout-value = Value
layout-days =
    { $count } { $count ->
        [one] day
       *[other] days
    }
layout-note = Note: { $note }
layout-verified = Verified query
layout-defined-metric = Defined metric
layout-sql-behind = The SQL behind that answer:
layout-cut-short = cut short
layout-section-failed = Section { $number } failed: { $title }
layout-this-section-failed = This section failed. { $why }
layout-whole-report = The whole report, to forward or print
layout-csv = The rows as CSV
layout-csv-cut = The CSV file is not whole. { $cut }.
layout-chart = The chart
layout-not-attached = { $file } could not be attached: { $why }.
layout-questions-to-try = Questions to try:
button-sql = Show SQL
button-csv = Download CSV
button-chart = As { $kind } chart
button-again = Run again
button-schedule = Schedule
button-approve = Approve
button-reject = Reject
