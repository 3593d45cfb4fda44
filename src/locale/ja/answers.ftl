headline-titled = { $title }：{ $text }
headline-cell = { $heading } { $value }
headline-aside = { $text }（{ $aside }）
headline-so-far = { $period }、途中経過
headline-course = { $measure }は{ $from }から{ $to }になりました。
headline-highest = { $measure }が最も高いのは{ $names }{ $count ->
        [1] { "" }
       *[other] （同率）
    }で、{ $figure }です。
headline-lowest = { $measure }が最も低いのは{ $names }{ $count ->
        [1] { "" }
       *[other] （同率）
    }で、{ $figure }です。
headline-of-those-shown = 表示中の{ $measure }
headline-range = { $measure }は{ $least }から{ $most }の範囲です。
headline-list = { $names }。
headline-rows = { $rows }。
headline-more-rows = { $rows }超。
headline-of-rows-shown = 表示中の{ $rows }のうち
headline-open-period = 最後の期間は途中です
headline-skips-periods = データのない期間は平均に含みません
headline-no-label = （なし）
headline-unreliable = この結果は信頼できません。{ $problems }
headline-no-rows = 該当するデータはありません。
headline-no-value = 該当する値はデータにありません。
count-more-than = { $count }超
count-at-least = 少なくとも{ $count }
count-of = { $all }件中{ $count }
number-words = 零 一 二 三 四 五 六 七 八 九 十 十一 十二
change-rose = { $size }増加
change-fell = { $size }減少
change-stayed = 変化なし
change-up = { $size }増
change-down = { $size }減
change-unchanged = 横ばい
change-above = { $size }上
change-below = { $size }下
change-level = 同水準
note-limited = 全{ $all }件のうち最初の{ $kept }件です。
note-limited-uncounted = 最初の{ $kept }件です。ほかにもある可能性があります。
note-capped = 一部を省略しています。全{ $rows }のうち最初の{ $kept }行です。
note-capped-uncounted = 一部を省略しています。最初の{ $kept }行で、全体の件数は数えていません。
note-no-chart = グラフは作成されませんでした。{ $why }
note-run-again = 以前の結果の保存期限が切れていたため、再実行しました。
note-not-saved = この回答は保存できなかったため、続けての質問には引き継がれません。
note-scanned = スキャン量：{ $size }。
note-scanned-at-most = スキャン量：最大{ $size }。
note-readers-unknown = チャンネルの参加者を確認できませんでした：{ $why }。
clarify-database = どのデータベースについてですか？
comment-interrupted =
    { $kind ->
        [summary] 要約
       *[comment] コメント
    }を書く前に中断されました。
comment-left-out =
    データの裏付けがないため、{ $kind ->
        [summary] 要約
       *[comment] コメント
    }は省きました。
comment-failed =
    { $kind ->
        [summary] 要約
       *[comment] コメント
    }を作成できませんでした。{ $why }
comment-unfinished =
    { $kind ->
        [summary] 要約
       *[comment] コメント
    }は途中までです。{ $why }
report-none-saved = 保存済みのレポートはありません。
report-saved = 保存済みのレポート：
report-name-one = 保存済みのレポート名か、テーマを指定してください。
report-too-long = レポートは最大{ $most }セクションのため、残りは省きました。
report-section-failed = { $title }：失敗しました。
report-section-unreliable = { $title }：信頼できません。
step-profile = データを把握中
step-plan = 質問を解釈中
step-look = データを確認中
step-run = クエリを実行中
step-repair = クエリを修正中
step-chart = グラフを作成中
step-comment = 結果を分析中
headline-unnamed = 値
note-redacted = { $column }に含まれる機密情報と連絡先は、伏せた状態で処理しました。
note-columns-left-out = { $table }のうち、閲覧権限のない列は省きました。
note-private-columns = プライバシー保護のため省略：{ $columns }。
note-rows-filtered = { $table }のうち、閲覧権限のある行のみが対象です。
note-values-hidden = プライバシー保護のため、{ $column }の一部の値を伏せています。
