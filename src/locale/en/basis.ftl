basis-period = { $name }: { $when }
basis-since = from { $first } on
basis-until = up to { $last }
basis-newest = newest { $row } seen: { $day }
basis-more-filters =
    { $count } more { $count ->
        [one] filter
       *[other] filters
    }
basis-true = true
basis-false = false
basis-is = { $name } is { $value }
basis-is-not = { $name } is not { $value }
basis-is-within = { $name } is { $value }
basis-is-empty = { $name } is empty
basis-is-filled = { $name } is filled in
basis-is-below = { $name } is below { $value }
basis-is-at-most = { $name } is at most { $value }
basis-is-above = { $name } is above { $value }
basis-is-at-least = { $name } is at least { $value }
basis-is-before = { $name } is before { $value }
basis-is-no-later = { $name } is no later than { $value }
basis-is-after = { $name } is after { $value }
basis-is-no-earlier = { $name } is no earlier than { $value }
basis-is-between = { $name } is between { $value }
basis-is-not-between = { $name } is not between { $value }
basis-is-like = { $name } is like { $value }
basis-is-not-like = { $name } is not like { $value }
basis-is-in = { $name } is in { $value }
basis-is-not-in = { $name } is not in { $value }
basis-has-match = { $result } has a match
basis-has-no-match = { $result } has no match
basis-not = it is not so that ({ $condition })
basis-other-condition = a further condition on { $names } holds
basis-one-of = one of { $count } listed values
basis-or-else = { $value } (or { $other } if there is none)
basis-where = { $value } where { $condition }
basis-fixed-value = a fixed value
basis-calculation = a calculation on { $names }
basis-earlier-rows = the rows so far
basis-result-of = the result of step { $step }
basis-count-rows = the number of rows
basis-count = the count of { $value }
basis-count-distinct = the number of different values of { $value }
basis-sum = the sum of { $value }
basis-average = the average of { $value }
basis-median = the median of { $value }
basis-least = the minimum of { $value }
basis-greatest = the maximum of { $value }
basis-time-of = the time of { $name }
basis-day-of = the day of { $name }
basis-week-of = the week of { $name }
basis-month-of = the month of { $name }
basis-quarter-of = the quarter of { $name }
basis-year-of = the year of { $name }
method-questions = how did you work that out|how did you work this out|how did you get that|how did you calculate that|how was that calculated|show your working
method-no-result = There is no earlier result here to explain. Ask a question first.
method-unknown = I can't put that query into plain steps. Its SQL shows exactly what ran.
method-opening = This is how I worked it out:
method-opening-titled = This is how I worked out “{ $title }”:
method-assumption = My reading: { $assumption }
method-table = the { $rows }
method-generated = a generated list
method-take = Take { $rows }.
method-match = Match them with { $rows }.
method-add = Add { $rows }, where there is a match.
method-pair = Pair each with { $rows }.
method-stack = Put together { $results }.
method-combine = Compare or merge { $results }, without repeats.
method-keep = Keep those where { $conditions }.
method-for-matching = { $condition } (only to find a match)
method-group = Group them by { $keys }.
method-work-out = Work out { $figures }.
method-named = { $name } as { $value }
method-keep-groups = Keep the groups where { $conditions }.
method-distinct = Drop repeated rows.
method-sort-down = Sort by { $key }, highest first.
method-sort-up = Sort by { $key }, in rising order.
method-first-of-each = Keep the first for each { $keys }.
method-skip = Skip the first { $count }.
method-limit =
    Keep the { $count ->
        [one] first
       *[other] first { $count }
    }.
method-too-long = Filter and combine them, in more stages than I can list here. The SQL shows each one.
