metrics-by = { $dimensions }別の{ $metrics }
metrics-top = 上位{ $count }件
metrics-bottom = 下位{ $count }件
metrics-since = { $day }以降
metrics-until = { $day }まで
metrics-before = 比較期間
metrics-change = 増減
metrics-compared = { $title }：{ $value }（{ $period }は{ $before }）
metrics-departs = これは「{ $metric }」の正式な定義に基づく計算ではないため、その数値と異なる場合があります。
metrics-unit =
    { $unit ->
        [millisecond] ミリ秒
        [second] 秒
        [minute] 分
        [hour] 時間
        [week] 週
        [month] 月
        [quarter] 四半期
        [fiscal_quarter] 会計四半期
        [year] 年
        [fiscal_year] 会計年度
       *[day] 日
    }
metrics-not-verifiable = この回答は定義済みの指標に基づいているため、承認は不要です。
