#pragma once

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>
#include <QToolButton>

#include "ui/panels/number_slider.hpp"
#include "ui/wording.hpp"
#include "ui/work/session.hpp"

namespace lockstep::ui {

/// A form with the fields of one stage or input, built from its declaration.
class Form : public QScrollArea {
  Q_OBJECT

 public:
  explicit Form(Session& session);

  void select(const std::string& name);

  /// Scrolls to a field, and gives it the keyboard.
  void focusField(const std::string& key);

  /// Applies the text that has been typed but not yet confirmed.
  void commit();

 Q_SIGNALS:
  void sweepAsked(const std::string& id, const std::string& parameter);
  void fileAsked(const std::string& name, const std::string& key);
  void fieldAsked(const FieldPlace& field);
  void scanAsked();
  void textAsked();

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct FormField {
    std::string key;
    QLineEdit* line = nullptr;
    QComboBox* choice = nullptr;
    bool isPort = false;
    QLabel* error = nullptr;
    NumberSlider* slider = nullptr;
  };

  void refresh();
  void rebuild();
  void buildStage(const StageDefinition& stage);
  void buildDetails(const StageDeclaration& declared);
  void showProblem();
  void buildInput(const InputDefinition& input);
  void addParameter(const ParameterDeclaration& parameter);
  void addText(const std::string& key, const std::string& help, const QString& placeholder = {},
               QWidget* beside = nullptr);
  QComboBox* addChoice(const std::string& key, const std::string& help, bool isPort,
                       QWidget* beside);
  void addField(FormField field, QWidget* editor, const std::string& help, QWidget* beside);
  QToolButton* button(const QString& text, const std::string& tip,
                      const std::function<void()>& press);
  void addWide(QWidget* widget);
  void listSources(const FormField& field, const StageDefinition& stage) const;
  void enter(const FormField& field, const std::string& text, bool gradual);

  Session& session_;
  std::string name_;
  Names layout_;  ///< What the fields were built for. They are rebuilt when it changes.
  QGridLayout* grid_ = nullptr;
  QLabel* heading_ = nullptr;
  QLabel* problem_ = nullptr;
  QToolButton* remedy_ = nullptr;
  std::optional<FieldPlace> toMend_;
  bool showsDetails_ = false;
  std::vector<FormField> fields_;
  std::set<std::string> typing_;  ///< The keys whose typed text is not yet applied.
};

}  // namespace lockstep::ui
